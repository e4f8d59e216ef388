import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { figure } from "../lib/report.mjs";
import { program, workload } from "./workload.mjs";

const jobId = (answer) => /job-\d+/.exec(answer)[0];

export const runCommand = (lines) =>
  workload("run_command", `${figure(lines)} lines of output`, {
    args: { command: `seq ${lines}` },
    bare: program("bash", ["-c", `seq ${lines}`]),
    check: (answer) => assert.match(answer, new RegExp(`^${lines}$`, "m")),
  });

/** A job lives in its server, so the command line has none. */
const withJob = (command) => ({
  needsSession: true,
  before: async (_, server) => ({ id: jobId(await server.call("run_command", { command, background: true })) }),
  after: ({ id }, server) => server.result("job_kill", { id }),
});

export const jobInput = (length) =>
  workload("job_input", `${figure(length)} characters`, {
    ...withJob("echo ready; cat"),
    args: ({ id }) => ({ id, input: "x".repeat(length) }),
    check: (answer) => assert.ok(answer.includes("x".repeat(length))),
  });

export const jobOutput = (lines) =>
  workload("job_output", `${figure(lines)} lines`, {
    ...withJob(),
    // The job prints once it is told to, and says by a file when it has.
    async before({ root, turn }, server) {
      const command = `echo ready; until [ -d go-${turn} ]; do sleep 0.01; done; seq ${lines}; mkdir done-${turn}; cat`;
      const started = await withJob(command).before(undefined, server);
      mkdirSync(join(root, `go-${turn}`));
      while (!existsSync(join(root, `done-${turn}`))) await sleep(10);
      // A model takes longer than this to come back to a job.
      await sleep(250);
      return started;
    },
    args: ({ id }) => ({ id, wait_seconds: 5 }),
    check: (answer) => assert.match(answer, new RegExp(`^${lines}$`, "m")),
  });

export const jobKill = (processes) =>
  workload("job_kill", `${processes} processes`, {
    ...withJob(`for i in $(seq ${processes - 1}); do sleep 60 & done; echo $$ > pid; echo ready; wait`),
    args: ({ id }) => ({ id }),
    check(answer, { root }) {
      assert.match(answer, /^stopped/);
      assert.ok(!existsSync(`/proc/${Number(readFileSync(join(root, "pid")))}`));
    },
  });
