import assert from "node:assert/strict";
import { join } from "node:path";
import { verdict } from "./goals.mjs";
import { sourceText, tempFolder, writeFiles } from "./inputs.mjs";
import { percentile } from "./race.mjs";
import { figure } from "./report.mjs";

const MOST_MS = 20;
const READ_EVERY_MS = 5;
// Under 100 reads the p99 is simply the worst, so a short call is repeated.
const ENOUGH = { leastCalls: 5, reads: 300, mostCalls: 100 };
const TEXT = sourceText(2000);

/** Reads go out on a clock, not one after another: else a long stall would count as one slow read among many. */
async function readDuring(server, path, work) {
  const reads = [];
  const read = async () => {
    const began = performance.now();
    assert.ok((await server.call("read_file", { path })).includes(TEXT.split("\n")[0]));
    return performance.now() - began;
  };
  const clock = setInterval(() => reads.push(read()), READ_EVERY_MS);
  const answer = await work.finally(() => clearInterval(clock));
  return { answer, times: await Promise.all(reads) };
}

/** A job that times small reads while the same server runs a heavy `call`. The other keys are those of any job. */
export const stallJob = ({ name, fill, before, call, check, after, ...common }) => ({
  ...common,
  name: `Reads beside ${name}`,
  group: "scale",
  table: `A small read while a heavy call runs (ms; the goal is a p99 under ${MOST_MS})`,
  async measure(input, { create, quick }) {
    const aside = tempFolder();
    const path = join(aside, "small.ts");
    writeFiles(aside, { "small.ts": TEXT });
    const toolhost = { ...input.toolhost, args: [...(input.toolhost?.args ?? []), "--root", aside] };
    const server = await create("toolhost", { toolhost }).start();
    await fill?.(server, input);
    await server.call("read_file", { path });
    const times = [];
    const later = [];
    const isDone = (calls) => calls >= (quick ? 1 : times.length < ENOUGH.reads ? ENOUGH.mostCalls : ENOUGH.leastCalls);
    for (let turn = 1; !isDone(turn - 1); turn++) {
      const given = { ...input, turn, contender: "toolhost" };
      Object.assign(given, await before?.(given, server));
      const result = await readDuring(server, path, call(server, given));
      times.push(...result.times);
      if (turn > 1) later.push(...result.times);
      await check(result.answer, given);
      await after?.(given, server);
    }
    const [median, p99, worst] = [0.5, 0.99, 1].map((fraction) => percentile(times, fraction) ?? 0);
    return [
      {
        "Heavy call": name,
        Reads: times.length,
        ...{ Median: figure(median), p99: figure(p99), Worst: figure(worst) },
        "p99 after the first call": later.length > 0 ? figure(percentile(later, 0.99)) : "",
        "Peak memory (MB)": figure(server.memoryMb("VmHWM")),
        Result: verdict(times.length > 0 ? p99 < MOST_MS : undefined),
      },
    ];
  },
});
