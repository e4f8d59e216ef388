import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { faster } from "../lib/goals.mjs";
import { log, sourceText, writeFiles } from "../lib/inputs.mjs";
import { run } from "../lib/servers.mjs";

const text = sourceText(21_000);
const lines = text.trimEnd().split("\n");
const middle = lines[lines.length >> 1];
const names = Array.from({ length: 100 }, (_, index) => `entry-${index}.ts`);
const DEEP_LINE = 2_500_000;

function prepare({ root }) {
  writeFiles(root, { "app.ts": text });
  return { path: join(root, "app.ts") };
}

const checkWritten = (_, { path, content }) => assert.ok(readFileSync(path, "utf8") === content);

const withBare = (call) => ({ toolhost: call, bare: call });

export const jobs = [
  {
    name: "Read a 21 KB file",
    goal: faster(2),
    bareServer: true,
    runs: 500,
    prepare,
    contenders: {
      ...withBare((server, { path }) => server.call("read_file", { path })),
      "server-filesystem": (server, { path }) => server.call("read_text_file", { path }),
      "desktop-commander": (server, { path }) => server.call("read_file", { path }),
    },
    check: (answer) => assert.ok([lines[0], middle, lines.at(-1)].every((line) => answer.includes(line))),
  },
  {
    name: "Write a 21 KB file",
    goal: faster(2),
    bareServer: true,
    runs: 300,
    prepare,
    before: ({ turn }) => ({ content: `// ${turn}\n${text}` }),
    contenders: {
      ...withBare((server, { path, content }) => server.call("write_file", { path, content })),
      "server-filesystem": (server, { path, content }) => server.call("write_file", { path, content }),
      "desktop-commander": (server, { path, content }) => server.call("write_file", { path, content, mode: "rewrite" }),
    },
    check: checkWritten,
  },
  {
    name: "Edit one line of a 21 KB file",
    goal: faster(2),
    bareServer: true,
    runs: 300,
    prepare,
    before({ path, turn }) {
      writeFileSync(path, text);
      const changed = `${middle} // ${turn}`;
      return { changed, content: text.replace(middle, changed) };
    },
    contenders: {
      ...withBare((server, { path, changed }) =>
        server.call("edit_file", { path, old_string: middle, new_string: changed }),
      ),
      "server-filesystem": (server, { path, changed }) =>
        server.call("edit_file", { path, edits: [{ oldText: middle, newText: changed }] }),
      "desktop-commander": (server, { path, changed }) =>
        server.call("edit_block", { file_path: path, old_string: middle, new_string: changed }),
    },
    check: checkWritten,
  },
  {
    name: "List 100 entries",
    goal: faster(2),
    bareServer: true,
    runs: 500,
    prepare: ({ root }) => writeFiles(root, Object.fromEntries(names.map((name) => [name, ""]))),
    contenders: {
      ...withBare((server, { root }) => server.call("list_directory", { path: root })),
      "server-filesystem": (server, { root }) => server.call("list_directory", { path: root }),
      "desktop-commander": (server, { root }) => server.call("list_directory", { path: root, depth: 1 }),
    },
    check: (answer) => assert.deepEqual(answer.match(/entry-\d+\.ts/g).sort(), names.toSorted()),
  },
  {
    name: "Read at line 2,500,000 of a log",
    goal: faster(4),
    runs: 11,
    prepare: () => log(3_000_000),
    remarks: { "desktop-commander": "returns other lines" },
    contenders: {
      toolhost: (server, { path }) => server.call("read_file", { path, offset: DEEP_LINE, limit: 50 }),
      "desktop-commander": (server, { path }) => server.call("read_file", { path, offset: DEEP_LINE - 1, length: 50 }),
      bare: (_, { root }) => run("sh", ["-c", `tail -n +${DEEP_LINE} app.log | head -n 50`], { cwd: root }),
    },
    // Desktop Commander guesses its place from the length of the first lines, and lands some way off.
    check(answer, { contender }) {
      const numbers = answer.match(/(?<=request=)\d+/g).map(Number);
      assert.equal(numbers.length, 50);
      assert.ok(Math.abs(numbers[0] - DEEP_LINE) <= (contender === "desktop-commander" ? DEEP_LINE / 10 : 0));
    },
  },
];
