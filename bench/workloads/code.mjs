import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { sourceText, writeFiles } from "../lib/inputs.mjs";
import { figure } from "../lib/report.mjs";
import { includes, program, size, times, workload } from "./workload.mjs";

export const readDocument = (path, detail, expected) =>
  workload("read_file", "", {
    detail,
    prepare: ({ root }) =>
      writeFiles(root, { [path]: readFileSync(new URL(`../../test/fixtures/documents/${path}`, import.meta.url)) }),
    args: { path },
    check: includes(expected),
  });

const functions = (bytes) =>
  times(Math.ceil(bytes / 1000), (index) => `export function step${index}() {\n${sourceText(950)}}\n`).join("");

export const outlineFile = (bytes) =>
  workload("code_outline", size(bytes), {
    prepare: ({ root }) => writeFiles(root, { "app.ts": functions(bytes) }),
    args: { path: "app.ts" },
    check: includes("step0"),
  });

export const outlineFolder = (count) =>
  workload("code_outline", `${count} files`, {
    detail: "a folder",
    runs: 9,
    prepare: ({ root }) =>
      writeFiles(root, Object.fromEntries(times(count, (at) => [`src/${at}.ts`, functions(5000)]))),
    args: { path: "src" },
    check: (answer) => assert.equal(answer.match(/step0/g).length, count),
  });

const snippet =
  (language, [name, flag], codeFor) =>
  (lines) =>
    workload("execute_code", `${figure(lines)} lines of output`, {
      detail: language,
      needs: [name],
      runs: 9,
      args: { language, code: codeFor(lines) },
      bare: program(name, [flag, codeFor(lines)]),
      check: (answer) => assert.match(answer, new RegExp(`^${lines}$`, "m")),
    });

export const node = snippet("node", ["node", "-e"], (last) => `for (let n = 1; n <= ${last}; n++) console.log(n)`);
export const python = snippet("python", ["python3", "-c"], (last) => `for n in range(${last}): print(n + 1)`);
export const bash = snippet("bash", ["bash", "-c"], (last) => `seq ${last}`);

export const environment = () => workload("get_environment", "", { runs: 5, check: includes("Runtimes: ") });
