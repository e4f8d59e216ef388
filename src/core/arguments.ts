import type * as z from "zod";
import { ToolError } from "../errors.ts";
import { shorten } from "../text/format.ts";
import type { Listing, Schema } from "./catalogue.ts";

/** The spellings that models bring from other agents, and the parameters that they can mean. */
const ALIASES = new Map([
  ["file_path", ["path"]],
  ["file_paths", ["paths"]],
  ["old_str", ["old_string"]],
  ["old_text", ["old_string"]],
  ["new_str", ["new_string"]],
  ["new_text", ["new_string"]],
  ["start_line", ["offset"]],
  ["end_line", ["limit"]],
  ["timeout_ms", ["timeout_seconds"]],
  ["cmd", ["command"]],
  ["max_results", ["limit", "count"]],
]);

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const DEEPEST_NESTING = 100;

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === DEEPEST_NESTING || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

export function parseArguments(listing: Listing, input: z.ZodType, raw: unknown): unknown {
  const normalised = normalise(raw ?? {}, listing.inputSchema, listing.name);
  if (isTooDeep(normalised)) throw new ToolError(`Arguments nest at most ${DEEPEST_NESTING} levels deep.`);
  const result = input.safeParse(normalised);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 5).map(({ path, message }) => {
    const name = path.join(".") || "the arguments";
    return message.endsWith("received undefined") ? `${name} is required` : `${name}: ${message}`;
  });
  throw new ToolError(`Bad arguments for ${listing.name}: ${problems.join("; ")}. ${validNames(listing.inputSchema)}`);
}

function validNames({ properties = {}, required = [] }: Schema): string {
  const names = Object.keys(properties).map((name) => (required.includes(name) ? `${name} (required)` : name));
  return names.length > 0 ? `It takes: ${names.join(", ")}.` : "It takes none.";
}

function normalise(value: unknown, schema: Schema, owner: string): unknown {
  const typed = typeof value === "string" && schema.type !== "string" ? fromText(value, schema) : value;
  if (schema.type === "string" && typeof typed === "number") return String(typed);
  if (Array.isArray(typed) && schema.items) return typed.map((item) => normalise(item, schema.items ?? {}, owner));
  return isRecord(typed) && schema.properties ? normaliseObject(typed, schema, owner) : typed;
}

function fromText(text: string, { type }: Schema): unknown {
  try {
    const parsed: unknown = JSON.parse(type === "boolean" ? text.toLowerCase() : text);
    return type === "array" && !Array.isArray(parsed) ? [isRecord(parsed) ? parsed : text] : parsed;
  } catch {
    return type === "array" ? [text] : text;
  }
}

function normaliseObject(given: Record<string, unknown>, schema: Schema, owner: string): Record<string, unknown> {
  const { properties = {} } = schema;
  const result: Record<string, unknown> = {};
  let hasEndLine = false;
  const isKnown = (name: string) => Object.hasOwn(properties, name);
  for (const key of Object.keys(given)) {
    const raw = given[key];
    const snake = isKnown(key) ? key : key.replace(/[A-Z]|-/g, (mark) => `_${mark.toLowerCase()}`.replace("-", ""));
    const name = isKnown(snake) ? snake : ALIASES.get(snake)?.find(isKnown);
    // Gemini CLI adds this to every tool, for its own scheduling, and sends it along.
    if (!name && key === "wait_for_previous") continue;
    if (!name) throw new ToolError(`Unknown argument "${shorten(key, 60)}" for ${owner}. ${validNames(schema)}`);
    // Strict function calling sends null for what is left out.
    if (raw === null || raw === undefined) continue;
    const value = normalise(raw, properties[name] ?? {}, owner);
    const converted = snake === "timeout_ms" && typeof value === "number" ? value / 1000 : value;
    if (name in result && result[name] !== converted) throw new ToolError(`${name} is given twice. Give it once.`);
    result[name] = converted;
    hasEndLine ||= snake === "end_line";
  }
  if (hasEndLine && typeof result.limit === "number")
    result.limit = linesThrough(Number(result.offset ?? 1), result.limit);
  return result;
}

/** An end of -1 is the last line. */
function linesThrough(start: number, end: number): number | undefined {
  if (end === -1) return undefined;
  const lines = end - (start || 1) + 1;
  if (lines < 1 || start < 0 !== end < 0) {
    throw new ToolError("end_line must not be before start_line, and both count from the same end of the file.");
  }
  return lines;
}
