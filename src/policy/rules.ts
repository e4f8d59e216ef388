import { ToolError } from "../errors.ts";
import { canonicalHostPattern } from "./hosts.ts";

/** `TOOL` or `NAME(PATTERN)`. */
export interface Rule {
  name: string;
  pattern?: string;
}

const PATH_RULES = ["read", "write"];
const PATTERN_RULES = ["run_command", ...PATH_RULES, "web_fetch", "mcp_tool"];

export function parseRule(text: string, toolNames: readonly string[]): Rule {
  const [, name = "", pattern] = /^(\w+)(?:\((.+)\))?$/s.exec(text.trim()) ?? [];
  if (pattern === undefined ? toolNames.includes(name) : PATTERN_RULES.includes(name) && pattern.trim()) {
    return pattern === undefined ? { name } : { name, pattern: usablePattern(name, pattern.trim()) };
  }
  throw new ToolError(
    `"${text}" is not a rule. Write a tool's name (see "toolhost tools"), run_command(npm test *), read(GLOB), ` +
      "write(GLOB), web_fetch(HOST[:PORT]) or mcp_tool(SERVER/TOOL).",
  );
}

/** Throws for a pattern that would match nothing, since its author would trust it. */
function usablePattern(name: string, pattern: string): string {
  const unusable = (advice: string) => new ToolError(`${name}(${pattern}) would match nothing. ${advice}`);
  if (name === "web_fetch") {
    const host = canonicalHostPattern(pattern);
    if (!host) throw unusable("Give a host alone, as in web_fetch(example.com) or web_fetch(*.example.com:8443).");
    return host;
  }
  if (name !== "run_command") return pattern;
  if (/\s(\||&|\|\||&&|>>?|<)\s|;\s/.test(pattern.replace(/"[^"]*"|'[^']*'/g, '""'))) {
    throw unusable("A rule names one command, without a pipe, chain or redirection. Give each its own.");
  }
  // Some clients write "any further words" so. After `run`, it is a script's name.
  if (/\S:\*$/.test(pattern) && !/ (run|run-script) \S+$|^(yarn|pnpm|rake|rails|task) \S+$/.test(pattern)) {
    throw unusable(`For any further words, write ${name}(${pattern.slice(0, -2)} *). For a colon, end in ":**".`);
  }
  return pattern;
}

export const formatRule = ({ name, pattern }: Rule): string => (pattern === undefined ? name : `${name}(${pattern})`);

export function patternsFor(rules: readonly Rule[], name: string): string[] {
  const patterns: string[] = [];
  for (const rule of rules) if (rule.name === name && rule.pattern !== undefined) patterns.push(rule.pattern);
  return patterns;
}

export function namesWholeTool(rules: readonly Rule[], tool: string): boolean {
  return rules.some((rule) => rule.name === tool && rule.pattern === undefined);
}

/** Whether `text` equals `pattern`, where `*` stands for any characters. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const at = text.indexOf(part, position);
    if (at === -1) return false;
    position = at + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether a `web_fetch` or `mcp_tool` pattern covers `host:port` or `server/tool`. The second part is optional. */
export function matchesTarget(pattern: string, target: string): boolean {
  const [wanted, actual] = [pattern.toLowerCase(), target.toLowerCase()];
  return matchesWildcard(wanted, actual) || matchesWildcard(wanted, actual.replace(/:\d+$|\/.*$/s, ""));
}
