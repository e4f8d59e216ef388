// A workload is one of toolhost's calls at a given size. The scale jobs time it, and read beside it.
import assert from "node:assert/strict";
import { figure } from "../lib/report.mjs";
import { run } from "../lib/servers.mjs";

export const size = (bytes) => (bytes < 1e6 ? `${figure(bytes / 1e3)} KB` : `${figure(bytes / 1e6)} MB`);
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const includes = (text) => (answer) => assert.ok(answer.includes(text));

const given = (value, input) => (typeof value === "function" ? value(input) : value);

/** `args` is the arguments, or a function of the input. The other keys are those of any job. */
export function workload(tool, size, { detail, args = {}, fails, ...hooks }) {
  const title = [`\`${tool}\``, detail].filter(Boolean).join(", ");
  const call = (server, input) => server.call(tool, given(args, input), { fails });
  return { tool, title, size, name: [title, size].filter(Boolean).join(", "), call, ...hooks };
}

/** The bare program for a workload. */
export const program = (name, args) => (_, input) =>
  run(name, given(args, input), { cwd: input.root, extraEnv: input.toolhost?.env });
