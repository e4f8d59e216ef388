import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { sourceText, writeFiles } from "../lib/inputs.mjs";
import { serve } from "../lib/web.mjs";
import { includes, times, workload } from "./workload.mjs";

/** A stand-in model that reads a file in each turn and answers at once, so that only toolhost's own work is timed. */
const withModel = (turns) => ({
  runs: 9,
  async prepare({ root, defer }) {
    const text = sourceText(20_000);
    const [firstLine] = text.split("\n");
    writeFiles(root, { "a.ts": text });
    const readAndAnswer = async (request) => {
      const { messages, tools } = await json(request);
      const hasRead = messages.every(({ role, content }) => role !== "tool" || content.includes(firstLine));
      if (!hasRead) return { choices: [{ message: { content: "A read failed." } }] };
      const read = { id: `call_${messages.length}`, function: { name: "read_file", arguments: '{"path":"a.ts"}' } };
      return {
        choices: [{ message: tools && messages.length < turns * 2 ? { tool_calls: [read] } : { content: "Done." } }],
      };
    };
    const model = {
      provider: "openai-compatible",
      name: "stand-in",
      baseUrl: `${await serve(readAndAnswer, defer)}/v1`,
    };
    return { toolhost: { config: { model, agents: { maxTokens: 10_000_000 } } } };
  },
  check: (answer) => assert.equal(answer, "Done."),
});

const teamOf = (count) => ({
  strategy: "fan-out",
  goal: "Read a.ts.",
  agents: times(count, (at) => ({ name: `member${at}`, type: "explore", prompt: "Read it." })),
});

export const spawnAgent = (turns) =>
  workload("spawn_agent", `${turns} turns`, { ...withModel(turns), args: { type: "task", prompt: "Read a.ts." } });

export const explore = (turns) =>
  workload("explore", `${turns} turns`, { ...withModel(turns), args: { question: "What is in a.ts?" } });

export const team = (turns) =>
  workload("spawn_team", `${turns} turns`, { ...withModel(turns), detail: "8 agents", args: teamOf(8) });

export const teamContext = (turns) =>
  workload("query_team_context", `${turns} turns`, {
    ...withModel(turns),
    needsSession: true,
    fill: (server) => server.call("spawn_team", teamOf(8)),
    args: { key: "results" },
    check: includes("member7"),
  });
