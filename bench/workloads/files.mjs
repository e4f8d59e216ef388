import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { log, sourceText, writeFiles } from "../lib/inputs.mjs";
import { figure } from "../lib/report.mjs";
import { size, workload } from "./workload.mjs";

const read = (root, name) => readFileSync(join(root, name), "utf8");
const middleLine = (text) => /\n(.*\n)/.exec(text.slice(text.length >> 1))[1];
const changeId = (answer) => /change-\d+/.exec(answer)[0];

const SMALL = sourceText(2000);
const LINE = middleLine(SMALL);
const EDITED = SMALL.replace(LINE, "changed();\n");
const names = (count, folder = "src") => Array.from({ length: count }, (_, index) => `${folder}/file-${index}.ts`);
const fill = (root, paths) => writeFiles(root, Object.fromEntries(paths.map((path) => [path, SMALL])));
const editsOf = (paths) => paths.map((path) => ({ path, old_string: LINE, new_string: "changed();\n" }));
const allHold = (root, paths, text) => assert.ok(paths.every((path) => read(root, path) === text));

const oneFile = (bytes) => ({
  prepare({ root }) {
    const text = sourceText(bytes);
    writeFiles(root, { "app.ts": text });
    return { text, line: middleLine(text) };
  },
});

export const readFile = (bytes) =>
  workload("read_file", size(bytes), {
    ...oneFile(bytes),
    args: { path: "app.ts" },
    check: (answer, { text }) => assert.ok(answer.includes(text.split("\n", 100).at(-1))),
  });

export const readLogEnd = (lines) =>
  workload("read_file", `${figure(lines)} lines`, {
    detail: "the end of a log",
    prepare: () => log(lines),
    args: { path: "app.log", offset: -50 },
    check: (answer) => assert.ok(answer.includes(`request=${lines} `)),
  });

export const readFiles = (count) =>
  workload("read_files", `${count} files`, {
    prepare: ({ root }) => fill(root, names(count)),
    args: { paths: names(count) },
    check: (answer) => assert.equal(answer.split(SMALL.split("\n")[0]).length - 1, count),
  });

export const writeFile = (bytes) =>
  workload("write_file", size(bytes), {
    ...oneFile(bytes),
    before: ({ text, turn }) => ({ content: `// ${turn}\n${text}` }),
    args: ({ content }) => ({ path: "app.ts", content }),
    check: (_, { root, content }) => assert.ok(read(root, "app.ts") === content),
  });

export const editFile = (bytes) =>
  workload("edit_file", size(bytes), {
    ...oneFile(bytes),
    before: ({ root, text }) => writeFileSync(join(root, "app.ts"), text),
    args: ({ line }) => ({ path: "app.ts", old_string: line, new_string: "changed();\n" }),
    check: (_, { root, text, line }) => assert.ok(read(root, "app.ts") === text.replace(line, "changed();\n")),
  });

export const failedEdit = (bytes) =>
  workload("edit_file", size(bytes), {
    detail: "no match",
    ...oneFile(bytes),
    fails: true,
    args: ({ line }) => ({ path: "app.ts", old_string: line.replace("const", "let"), new_string: "changed();\n" }),
    check: (answer, { line }) => assert.ok(answer.includes(line.trim())),
  });

export const listDirectory = (count) =>
  workload("list_directory", `${figure(count)} entries`, {
    prepare: ({ root }) => fill(root, names(count)),
    args: { path: "src" },
    check: (answer) => assert.ok(answer.match(/file-\d+/g).length >= Math.min(count, 1000)),
  });

export const createDirectory = (depth) =>
  workload("create_directory", `${depth} deep`, {
    before: ({ turn }) => ({ path: `new-${turn}${"/inner".repeat(depth - 1)}` }),
    args: ({ path }) => ({ path }),
    check: (_, { root, path }) => assert.ok(existsSync(join(root, path))),
  });

const freshFolder = (count) => ({
  before({ root }) {
    rmSync(join(root, "moved"), { recursive: true, force: true });
    if (!existsSync(join(root, "src"))) fill(root, names(count));
  },
});

export const moveFolder = (count, copy) =>
  workload("move_file", `${figure(count)} files`, {
    detail: copy && "copying",
    ...freshFolder(count),
    args: { from: "src", to: "moved", copy },
    check: (_, { root }) => assert.equal(readdirSync(join(root, "moved")).length, count),
  });

export const deleteFolder = (count) =>
  workload("delete_file", `${figure(count)} files`, {
    ...freshFolder(count),
    args: { path: "src", recursive: true },
    check: (_, { root }) => assert.ok(!existsSync(join(root, "src"))),
  });

const editsMany = (count) => ({
  before: ({ root }) => fill(root, names(count)),
  check: (_, { root }) => allHold(root, names(count), EDITED),
});

export const batchEdit = (count) =>
  workload("batch_edit_files", `${figure(count)} files`, {
    ...editsMany(count),
    args: { edits: editsOf(names(count)) },
  });

export function applyPatch(count) {
  const at = SMALL.split(/(?<=\n)/).indexOf(LINE) + 1;
  const patch = names(count).map((path) => `--- a/${path}\n+++ b/${path}\n@@ -${at} +${at} @@\n-${LINE}+changed();\n`);
  return workload("apply_patch", `${figure(count)} files`, { ...editsMany(count), args: { patch: patch.join("") } });
}

export const createPatch = (count) =>
  workload("create_patch", `${count} files`, {
    prepare: ({ root }) => fill(root, names(count)),
    args: { edits: editsOf(names(count)) },
    check: (answer) => assert.equal(answer.match(/^\+changed/gm).length, count),
  });

export const undo = (count) =>
  workload("undo", `${figure(count)} files`, {
    prepare: ({ root }) => fill(root, names(count)),
    before: async (_, server) => ({
      id: changeId(await server.call("batch_edit_files", { edits: editsOf(names(count)) })),
    }),
    args: ({ id }) => ({ id }),
    check: (_, { root }) => allHold(root, names(count), SMALL),
  });
