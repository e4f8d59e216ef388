import * as z from "zod";
import { defineTool, type ToolContext } from "../../core/tool.ts";
import { ToolError } from "../../errors.ts";
import type { Memory } from "../../host/memory/database.ts";
import { count, listSome, shorten } from "../../text/format.ts";
import { scope, wording } from "./fields.ts";
import { findMemory, forgetMemory, searchMemories, storeMemory } from "./recall.ts";

const category = z
  .string()
  .max(100)
  .overwrite((name) => name.toWellFormed().normalize().replace(/\s+/g, " ").trim().toLowerCase())
  .optional();

const labelled = ({ id, categories, isGlobal }: Memory, ...more: string[]) => {
  const labels = [...categories, ...(isGlobal ? ["global"] : []), ...more];
  return `mem-${id}${labels.length > 0 ? ` (${labels.join(", ")})` : ""}`;
};

/** Without `toLocaleDateString`, whose first use loads the locale data. */
const localDay = (time: number) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

/** Later lines are indented, so that none can pass for another hit. */
const describe = (memory: Memory) =>
  `${labelled(memory, localDay(memory.storedAt))}: ${memory.text.replaceAll("\n", "\n  ")}`;

async function requireMemory(context: ToolContext, id: string): Promise<Memory> {
  const [, digits] = /^(?:mem-)?(\d{1,15})$/.exec(id.trim()) ?? [];
  const memory = digits && (await findMemory(context, Number(digits)));
  if (memory) return memory;
  throw new ToolError(`There is no memory "${shorten(id, 40)}" here. memory_search gives ids, such as mem-1.`);
}

export const memoryStore = defineTool({
  name: "memory_store",
  tier: "once",
  effect: "add",
  idempotent: true,
  description: "Remember one self-contained fact for memory_search, across sessions.",
  details:
    "Up to 20,000 characters. `project` memories belong to the first root; `global` ones are found in every project. Storing a text again keeps one memory, which gains the category and the wider scope. Categories ignore case. See [Memory](../memory.md).",
  input: { text: wording(20_000, "Store it as several memories"), category, scope },
  example: { text: "The orders table lives in PostgreSQL 15", category: "architecture" },
  async run({ text, category, scope }, context) {
    const memory = await storeMemory(context, { text: text.trim(), category, isGlobal: scope === "global" });
    return `${memory.isNew ? "Stored" : "Already stored as"} ${labelled(memory)}`;
  },
});

export const memorySearch = defineTool({
  name: "memory_search",
  tier: "auto",
  effect: "read",
  description: "Find stored memories by meaning and keywords, best first.",
  details:
    "Searches this project's memories and the global ones. Each hit has its id, categories and the day it was stored. `query` is plain text of up to 1,000 characters, and `limit` at most 100. The first use downloads [the embedding model](../memory.md#the-embedding-model).",
  input: { query: wording(1000, "Ask in a sentence"), category, limit: z.int().min(1).max(100).default(5) },
  example: { query: "what database stores purchases" },
  async run({ query, category, limit }, context) {
    const { hits, total, otherCategories, shortfall } = await searchMemories(context, { text: query, category, limit });
    if (total === 0) return "No memories are stored for this project yet.";
    if (otherCategories) {
      return `No memory has the category "${category}". Categories in use: ${listSome(otherCategories, 30) || "none"}.`;
    }
    const text = hits.map(describe).join("\n") || `No match among ${count(total, "memory", "memories")}.`;
    return { text, note: shortfall };
  },
});

export const memoryForget = defineTool({
  name: "memory_forget",
  tier: "once",
  effect: "change",
  idempotent: true,
  description: "Erase a stored memory for good.",
  details: "The text leaves the database file, its write-ahead log and its indexes. `undo` does not bring it back.",
  input: { id: z.string().describe("Such as mem-1") },
  example: { id: "mem-1" },
  assess: async ({ id }, context) => ({ preview: describe(await requireMemory(context, id)) }),
  async run({ id }, context) {
    const memory = await requireMemory(context, id);
    const { unerased } = (await forgetMemory(context, memory.id)) ?? {};
    const note = unerased && `Its bytes may stay on disk until the next memory_forget. ${unerased}`;
    return { text: `Forgot mem-${memory.id}`, note };
  },
});
