import assert from "node:assert/strict";
import { atTheFloor } from "../lib/goals.mjs";
import { repository } from "../lib/repository.mjs";
import { run } from "../lib/servers.mjs";

const bare =
  (...args) =>
  (_, { root }) =>
    run("git", args, { cwd: root });

function gitJobs(suffix, files, commits, options) {
  const common = { goal: atTheFloor, prepare: () => repository(files, commits), ...options };
  return [
    {
      ...common,
      name: `Git status${suffix}`,
      contenders: {
        toolhost: (server) => server.call("git_status"),
        "git-mcp-server": (server, { root }) => server.call("git_status", { path: root }),
        "mcp-server-git": (server, { root }) => server.call("git_status", { repo_path: root }),
        bare: bare("status", "--short", "--branch"),
      },
      check: (answer, { changed }) => assert.ok(answer.includes(changed)),
    },
    {
      ...common,
      name: `Git log${suffix}`,
      contenders: {
        toolhost: (server) => server.call("git_log"),
        "git-mcp-server": (server, { root }) => server.call("git_log", { path: root, maxCount: 10 }),
        "mcp-server-git": (server, { root }) => server.call("git_log", { repo_path: root, max_count: 10 }),
        bare: bare("log", "-10", "--format=%h %as %an: %s"),
      },
      check: (answer, { newest }) => assert.ok(answer.includes(newest)),
    },
    {
      ...common,
      name: `Git diff${suffix}`,
      contenders: {
        toolhost: (server) => server.call("git_diff"),
        "git-mcp-server": (server, { root }) => server.call("git_diff", { path: root }),
        "mcp-server-git": (server, { root }) => server.call("git_diff_unstaged", { repo_path: root }),
        bare: bare("diff"),
      },
      check: (answer) => assert.ok(answer.includes("+unsaved();")),
    },
  ];
}

export const jobs = [
  ...gitJobs("", 2000, 1000, { runs: 100 }),
  ...gitJobs(", 100,000 commits", 5000, 100_000, { runs: 50, group: "scale" }),
  {
    name: "Git log of one file, 100,000 commits",
    goal: atTheFloor,
    group: "scale",
    runs: 5,
    prepare: () => repository(5000, 100_000),
    contenders: {
      toolhost: (server, { changed }) => server.call("git_log", { files: [changed] }),
      bare: (_, { root, changed }) =>
        run("git", ["log", "-10", "--format=%h %as %an: %s", "--", changed], { cwd: root }),
    },
    check: (answer) => assert.match(answer, /Bench: Change \d+/),
  },
];
