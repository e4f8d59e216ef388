import { setTimeout as sleep } from "node:timers/promises";
import { verdict } from "./goals.mjs";
import { seeded, shuffled, tempFolder } from "./inputs.mjs";
import { endLauncher, timeInRelay } from "./launcher.mjs";
import { isInstalled, PEERS } from "./peers.mjs";
import { figure } from "./report.mjs";
import { createServer, isOnPath } from "./servers.mjs";

/** A process for each call is slow enough for a few runs to settle. */
const MOST_CLI_RUNS = 9;
const LONGEST_CALL_MS = 120_000;

export function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * fraction) - 1)];
}

/** Runs one job, and returns its rows of the report. */
export async function race(job, options) {
  const missing = job.needs?.filter((program) => !isOnPath(program)).join(", ");
  if (missing) return [{ table: "Skipped", group: job.group, cells: { Job: job.name, Needs: missing } }];
  const servers = [];
  const cleanups = [];
  const skipped = [];
  const root = tempFolder();
  const defer = (cleanup) => void cleanups.push(cleanup);
  try {
    const input = { root, ...(await job.prepare?.({ root, defer })) };
    const create = (name, settings) => {
      const given = { ...input, ...settings };
      // A long call must end in its answer, not in a job's id.
      const config =
        job.group === "scale" ? { handoffSeconds: 600, ...given.toolhost?.config } : given.toolhost?.config;
      servers.push(createServer(name, { ...given, toolhost: { ...given.toolhost, config } }, options));
      return servers.at(-1);
    };
    const takesPart = (name) => {
      if (!Object.hasOwn(PEERS, name)) return true;
      if (options["no-peers"]) return false;
      if (!isInstalled(name)) skipped.push({ table: "Skipped", cells: { Job: job.name, Peer: name, Needs: "Python" } });
      return isInstalled(name);
    };
    const measured = await job.measure?.(input, { create, takesPart, quick: options.quick });
    const rows = measured
      ? measured.map((cells) => ({ table: job.table, cells }))
      : rowsFor(job, await time(job, input, enter(job, options, create, takesPart), options));
    return [...rows, ...skipped].map((row) => ({ ...row, group: job.group }));
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    for (const cleanup of cleanups.reverse()) await cleanup();
    endLauncher();
  }
}

function enter(job, options, create, takesPart) {
  const vias = [...new Set(job.vias ?? ["stdio", ...(job.cold ? [] : options.via)])];
  return Object.entries(job.contenders)
    .filter(([name]) => takesPart(name))
    .flatMap(([name, call]) =>
      (name === "toolhost" ? vias : [undefined]).map((via) => {
        return {
          name,
          via,
          call,
          times: [],
          server: name === "bare" && !job.bareServer ? undefined : create(name, { via }),
        };
      }),
    );
}

async function time(job, input, entrants, { quick }) {
  for (const { name, server } of job.cold ? [] : entrants) {
    await server?.start();
    await sleep(server?.settleMs);
    if (job.fill?.[name]) await server.fill((filled) => job.fill[name](filled, input));
  }
  const runs = quick ? Math.ceil((job.runs ?? 30) / 10) : (job.runs ?? 30);
  const warmups = Math.ceil(runs / 5);
  const random = seeded();
  let turn = 0;
  for (let round = 0; round < warmups + runs; round++) {
    // The order is shuffled, so that drift and each other's leftover work fall on all alike.
    for (const { name, via, call, server, times } of shuffled(entrants, random)) {
      const most = via === "cli" ? MOST_CLI_RUNS : (job.mostRuns?.[name] ?? runs);
      if (times.length >= most || (round > 0 && round < warmups && most < runs)) continue;
      const given = { ...input, turn: ++turn, contender: name };
      Object.assign(given, await job.before?.(given, server));
      // Ending a server that hangs fails its call, and with it the job.
      const watchdog = setTimeout(() => server?.close(), LONGEST_CALL_MS).unref();
      const clock = () => performance.now() - timeInRelay();
      const began = clock();
      const answer = await call(server, given);
      if (round >= warmups) times.push(clock() - began);
      clearTimeout(watchdog);
      try {
        await job.check(answer, given);
      } catch (cause) {
        throw new Error(`${name} ${via ?? ""} gave a wrong answer: ${String(answer).slice(0, 300)}`, { cause });
      }
      await job.after?.(given, server);
      if (job.cold) await server?.close();
    }
  }
  return entrants.map(({ name, via, times }) => ({ name, via, ms: percentile(times, 0.5) }));
}

function rowsFor(job, medians) {
  const own = medians.filter(({ name }) => name === "toolhost");
  const [best, ...others] = medians.filter(({ name }) => Object.hasOwn(PEERS, name)).sort((a, b) => a.ms - b.ms);
  const [ours, peer, bare] = [own[0].ms, best?.ms, medians.find(({ name }) => name === "bare")?.ms];
  const named = ({ name, ms }) => `${name} ${figure(ms)}${job.remarks?.[name] ? ` (${job.remarks[name]})` : ""}`;
  const raced = {
    Job: job.name,
    toolhost: figure(ours),
    "Best peer": best && named(best),
    "Peer ÷ toolhost": peer && `${(peer / ours).toFixed(2)}×`,
    Bare: bare && figure(bare),
    Goal: job.goal?.text,
    Result: verdict(job.goal?.isMet({ ours, peer, bare })),
    "Other peers": others.map(named).join(", "),
  };
  const byWay = Object.fromEntries(own.map(({ via, ms }) => [via, figure(ms)]));
  if (job.vias) return [{ table: job.table, cells: { Job: job.title, Size: job.size, ...byWay, Bare: raced.Bare } }];
  return [
    { table: "Speed (ms)", cells: raced },
    ...(own.length > 1 ? [{ table: "By transport (ms)", cells: { Job: job.name, ...byWay } }] : []),
  ];
}
