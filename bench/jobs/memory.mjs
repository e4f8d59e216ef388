import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { installModel, modelFolder } from "../lib/embedding-model.mjs";
import { verdict } from "../lib/goals.mjs";
import { seeded, word } from "../lib/inputs.mjs";
import { percentile } from "../lib/race.mjs";
import { figure } from "../lib/report.mjs";

const EMBEDDED = 500;
const GOAL = { count: 10_000, ms: 50 };
const ANSWER = "The orders table lives in PostgreSQL 15";
/** One that only meaning can answer, and one whose words are each in about a quarter of the memories. */
const QUERIES = { meaning: "what database stores purchases", common: "which worker fills the session cache" };

/** Embedding 100,000 texts would take many minutes, so the first ones are repeated, each with a number added. */
function grow(server, count) {
  const database = new DatabaseSync(join(server.env.TOOLHOST_HOME, "data/memory.db"), { timeout: 30_000 });
  const original = `2 + copy % ${EMBEDDED - 1}`;
  database.exec(`BEGIN IMMEDIATE;
    CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (copy) AS (
      SELECT max(id) + 1 FROM memories UNION ALL SELECT copy + 1 FROM numbers WHERE copy < ${count}
    ) SELECT copy FROM numbers;
    INSERT INTO memories (id, owner, workspace, digest, stored_at, text)
      SELECT copy, owner, workspace, randomblob(32), stored_at, text || ' ' || copy
      FROM copies JOIN memories ON id = ${original};
    INSERT INTO keywords (rowid, terms)
      SELECT copy, terms || ' ' || copy FROM copies JOIN keywords ON keywords.rowid = ${original};
    INSERT INTO vectors (memory, model, dimensions, passages)
      SELECT copy, model, dimensions, passages FROM copies JOIN vectors ON memory = ${original};
    COMMIT`);
  database.close();
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function searchTime(server, query, runs) {
  const search = async () => {
    const answer = await server.call("memory_search", { query });
    assert.doesNotMatch(answer, /keywords only/);
    assert.ok(answer.includes(query === QUERIES.meaning ? ANSWER : "cache"), answer);
  };
  const times = [];
  for (let round = 0; round < runs + 5; round++) times.push(await timed(search));
  return percentile(times.slice(5), 0.5);
}

export const jobs = [
  {
    name: "Search 1,000 to 100,000 memories",
    table: "Memory search (ms)",
    install: installModel,
    prepare: () => ({ toolhost: { config: { memory: { modelFolder } } } }),
    async measure(_, { create, quick }) {
      const server = await create("toolhost").start();
      const random = seeded();
      const words = (length) => Array.from({ length }, () => word(random)).join(" ");
      await server.call("memory_store", { text: ANSWER });
      for (let id = 2; id <= EMBEDDED; id++) {
        await server.call("memory_store", { text: `The ${words(3)} hands each ${words(3)} to the ${words(3)} ${id}` });
      }
      while (/keywords only\. Still/.test(await server.call("memory_search", { query: QUERIES.meaning })));

      const rows = [];
      let previous;
      for (const count of [1000, GOAL.count, 100_000]) {
        grow(server, count);
        const meaning = await searchTime(server, QUERIES.meaning, quick ? 5 : 50);
        const common = await searchTime(server, QUERIES.common, quick ? 5 : 50);
        const ms = Math.max(meaning, common);
        const most = count === GOAL.count ? GOAL.ms : previous && (previous.ms * count) / previous.count;
        rows.push({
          Memories: figure(count),
          "By meaning alone": figure(meaning),
          "With common words": figure(common),
          "Forget one": figure(await timed(() => server.call("memory_forget", { id: `mem-${count - 1}` }))),
          Goal: count === GOAL.count ? `${GOAL.ms} ms` : previous && "linear",
          Result: verdict(most && ms <= most),
        });
        previous = { count, ms };
      }
      return rows;
    },
  },
];
