import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../lib/inputs.mjs";
import { figure } from "../lib/report.mjs";
import { fillRepository, gitIn, repository } from "../lib/repository.mjs";
import { includes, program, times, workload } from "./workload.mjs";

const git = (...args) => program("git", args);
const shell = (line) => program("sh", ["-c", line]);
const tip = (root, ref = "HEAD") => gitIn(root)(["log", "-1", "--format=%s", ref]).trim();

/** Changes one file in a hundred. */
function edit({ root, names, turn = 0 }) {
  for (const name of names.slice(0, names.length / 100)) appendFileSync(join(root, name), `edited(${turn});\n`);
}

function commit(input) {
  edit(input);
  gitIn(input.root)(["commit", "--all", `--message=Turn ${input.turn}`]);
}

/** In a repository of its own, which `setUp` may add to. */
const inRepository =
  (tool, { setUp, ...options }) =>
  (files) =>
    workload(tool, `${figure(files)} files`, {
      runs: 9,
      prepare({ root }) {
        const made = { root, ...fillRepository(root, files, 100) };
        return { ...made, ...setUp?.(made) };
      },
      ...options,
    });

export const status = inRepository("git_status", {
  setUp: edit,
  bare: git("status", "--short", "--branch"),
  check: (answer, { names }) => assert.ok(answer.includes(names[0])),
});

export const diff = inRepository("git_diff", { setUp: edit, bare: git("diff"), check: includes("+edited(0);") });

export const commitAll = inRepository("git_commit", {
  before: edit,
  args: ({ turn }) => ({ message: `Turn ${turn}` }),
  bare: shell("git add --all && git commit --message=Bare"),
  check: (_, { root, turn }) => assert.equal(tip(root), `Turn ${turn}`),
});

export const checkout = inRepository("git_checkout", {
  setUp(input) {
    gitIn(input.root)(["switch", "--create", "other"]);
    commit(input);
  },
  before: ({ root }) => void gitIn(root)(["switch", "main"]),
  args: { target: "other" },
  bare: git("switch", "other"),
  check: (_, { root }) => assert.equal(gitIn(root)(["branch", "--show-current"]), "other\n"),
});

export const stash = inRepository("git_stash", {
  before: edit,
  args: { action: "push" },
  bare: git("stash", "push"),
  check: (_, { root }) => assert.equal(gitIn(root)(["status", "--short"]), ""),
});

function addRemote({ root }) {
  const remote = tempFolder();
  gitIn(root)(["clone", "--bare", ".", remote]);
  gitIn(root)(["remote", "add", "origin", remote]);
  gitIn(root)(["push", "--set-upstream", "origin", "main"]);
  return { remote };
}

export const push = inRepository("git_push", {
  setUp: addRemote,
  before: commit,
  bare: git("push"),
  check: (_, { remote, turn }) => assert.equal(tip(remote, "main"), `Turn ${turn}`),
});

export const pull = inRepository("git_pull", {
  setUp: addRemote,
  before(input) {
    commit(input);
    gitIn(input.root)(["push"]);
    gitIn(input.root)(["reset", "--hard", "HEAD~"]);
  },
  bare: git("pull"),
  check: (_, { root, turn }) => assert.equal(tip(root), `Turn ${turn}`),
});

export const branches = (count) =>
  workload("git_branch", `${figure(count)} branches`, {
    prepare({ root }) {
      fillRepository(root, 100, 100);
      gitIn(root)(["update-ref", "--stdin"], times(count, (at) => `create refs/heads/topic-${at} HEAD\n`).join(""));
    },
    bare: git("branch", "--all", "--verbose", "--sort=-committerdate"),
    check: (answer) => assert.equal(answer.match(/topic-/g).length, count),
  });

const inLongHistory = (count) => ({
  prepare: () => repository(5000, 100_000),
  check: (answer) => assert.ok([100_000, 100_001 - count].every((number) => answer.includes(`Change ${number}`))),
});

export const log = (count) =>
  workload("git_log", `${figure(count)} commits`, {
    ...inLongHistory(count),
    args: { count },
    bare: git("log", `-${count}`, "--format=%h %as %an: %s"),
  });

export const show = (count) =>
  workload("git", `${figure(count)} commits`, {
    ...inLongHistory(count),
    detail: "`log --patch`",
    args: { subcommand: "log", args: ["--patch", `-${count}`] },
    bare: git("log", "--patch", `-${count}`),
  });
