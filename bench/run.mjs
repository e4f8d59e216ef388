import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { cleanUp } from "./lib/inputs.mjs";
import { installPeers } from "./lib/install.mjs";
import { isIsolated, rerunIsolated } from "./lib/isolate.mjs";
import { race } from "./lib/race.mjs";
import { report, writeReport } from "./lib/report.mjs";
import { VIAS } from "./lib/servers.mjs";

const USAGE = `npm run bench -- [FILTER ...] [options]

  FILTER           Run only the jobs whose name or file has this text
  --group NAME     race (default), scale, or all
  --quick          A tenth of the runs: enough to check the answers
  --via WAY        Also time toolhost through "old http", "new http" or "cli" (repeatable), or "all"
  --no-peers       Time only toolhost and the bare programs
  --system-node    Run toolhost under this Node, not the peers' Node 24
  --profile DIR    Save toolhost's CPU profiles there
  --allow-network  Run the peers where no network namespace can hold them
  --write          Put the tables into docs/benchmarks.md
  --list           Name the jobs`;

const flag = { type: "boolean" };
const { values: options, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    group: { type: "string", default: "race" },
    via: { type: "string", multiple: true, default: [] },
    profile: { type: "string" },
    ...{ quick: flag, "no-peers": flag, "system-node": flag, "allow-network": flag },
    ...{ write: flag, list: flag, help: flag },
  },
});

function fail(message) {
  console.error(message);
  process.exit(2);
}

async function findJobs() {
  const jobs = [];
  const files = readdirSync(new URL("jobs", import.meta.url)).filter((file) => file.endsWith(".mjs"));
  for (const file of files.sort()) {
    const module = await import(`./jobs/${file}`);
    jobs.push(...module.jobs.map((job) => ({ group: "race", file, ...job })));
  }
  const isNamed = (job) => filters.some((text) => `${job.file} ${job.name}`.toLowerCase().includes(text.toLowerCase()));
  // The race comes first, before the large inputs have filled this process and the page cache.
  jobs.sort((a, b) => a.group.localeCompare(b.group));
  return jobs.filter((job) => ["all", job.group].includes(options.group) && (filters.length === 0 || isNamed(job)));
}

async function runJobs(jobs) {
  // The inputs can be gigabytes.
  process.on("exit", cleanUp);
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
  const rows = [];
  for (const job of jobs) {
    console.error(`… ${job.name}`);
    try {
      rows.push(...(await race(job, options)));
    } catch (error) {
      console.error(error);
      rows.push({ table: "Failed", cells: { Job: job.name, Error: error.message.split("\n")[0].slice(0, 200) } });
      process.exitCode = 1;
    }
  }
  console.log(report(rows, options));
  if (options.write && !process.exitCode) writeReport(rows, options);
}

if (options.help) {
  console.log(USAGE);
  process.exit();
}
if (options.via.includes("all")) options.via = VIAS;
if (options.via.some((via) => !VIAS.includes(via))) fail(`--via takes ${VIAS.join(", ")} or all.`);
const jobs = await findJobs();
if (jobs.length === 0) fail("No job matches. See --list --group all.");

if (options.list) console.log(jobs.map(({ group, file, name }) => `${group}\t${file}\t${name}`).join("\n"));
else if (isIsolated) await runJobs(jobs);
else {
  installPeers();
  for (const install of new Set(jobs.map((job) => job.install))) await install?.();
  if (!rerunIsolated()) {
    if (!options["allow-network"] && !options["no-peers"]) {
      fail(
        "The peers run in a network namespace, which needs Linux, unshare and ip. Use --no-peers or --allow-network.",
      );
    }
    await runJobs(jobs);
  }
}
