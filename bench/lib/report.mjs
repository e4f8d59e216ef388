import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, type } from "node:os";
import { join } from "node:path";
import { BENCH, PEER_NODE } from "./install.mjs";

const PAGE = join(BENCH, "../docs/benchmarks.md");

export const figure = (value) =>
  value.toLocaleString("en", { maximumFractionDigits: value < 3 ? 2 : value < 30 ? 1 : 0 });

/** The sizes of one job share a row. */
function bySize(rows) {
  const merged = [];
  for (const row of rows) {
    const last = merged.at(-1);
    if (!row.Size || last?.Job !== row.Job) merged.push({ ...row });
    else for (const key of Object.keys(row)) if (key !== "Job" && row[key]) last[key] += ` · ${row[key]}`;
  }
  return merged;
}

function markdown(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((column) => rows.some((row) => row[column]));
  const line = (cells) => `| ${cells.map((cell) => String(cell ?? "").replaceAll("|", "\\|")).join(" | ")} |`;
  const body = bySize(rows).map((row) => columns.map((column) => row[column]));
  return [columns, columns.map(() => "---"), ...body].map(line).join("\n");
}

export function report(rows, options) {
  const node = execFileSync(PEER_NODE, ["--version"], { encoding: "utf8" }).trim();
  const conditions = [
    new Date().toISOString().slice(0, 10),
    `${type()}, ${availableParallelism()} cores of ${cpus()[0].model}`,
    `Node ${node}${options["system-node"] ? ` (toolhost: ${process.version})` : ""}`,
    ...(options.quick ? ["a quick run"] : []),
  ];
  const tables = [...new Set(rows.map(({ table }) => table))].map(
    (title) => `### ${title}\n\n${markdown(rows.filter(({ table }) => table === title).map(({ cells }) => cells))}`,
  );
  return [`Measured ${conditions.join("; ")}.`, ...tables].join("\n\n");
}

/** Replaces the page's section for each group that ran. */
export function writeReport(rows, options) {
  let page = readFileSync(PAGE, "utf8");
  for (const group of new Set(rows.map((row) => row.group))) {
    const tables = report(
      rows.filter((row) => row.group === group),
      options,
    );
    const section = new RegExp(`(?<=<!-- ${group} -->\n).*?(?=<!-- /${group} -->)`, "s");
    if (!section.test(page)) throw new Error(`docs/benchmarks.md has no section for the group "${group}".`);
    page = page.replace(section, () => `${tables}\n`);
  }
  writeFileSync(PAGE, page);
}
