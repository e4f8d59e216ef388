// Stand-ins for the hosted models: loopback servers that speak each provider's wire format, and play a script.
import { json } from "node:stream/consumers";
import { loopback } from "./loopback.ts";
import { start } from "./server.ts";

export const KEY = "key-for-tests";
export const use = (name, input = {}) => ({ calls: [{ name, input }] });
/** Plays the steps in order. A step is the answer's text, `{ text, calls }`, or `{ status, headers, body }`. */
export const steps =
  (...list) =>
  () =>
    list.shift();
/** Makes one call, and answers with its result. */
export const relaying =
  (name, input) =>
  ({ results }) =>
    results.at(-1) ?? use(name, input);

const textIn = (content) =>
  typeof content === "string" ? content : (content ?? []).map(({ text = "" }) => text).join("");
let callsMade = 0;

const FORMATS = {
  anthropic: {
    path: "/v1/messages",
    read: ({ system, messages, tools = [] }) => ({
      system: textIn(system),
      prompt: textIn(messages[0].content),
      tools: tools.map(({ name }) => name),
      results: messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === "tool_result")
        .map(({ content }) => textIn(content)),
    }),
    write: ({ text, calls, usage, isCut }, model) => ({
      ...{ id: "msg_1", type: "message", role: "assistant", model, stop_sequence: null },
      content: [...(text ? [{ type: "text", text }] : []), ...calls.map((call) => ({ type: "tool_use", ...call }))],
      stop_reason: isCut ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn",
      usage: { input_tokens: 1000, output_tokens: 100, ...usage },
    }),
  },
  "openai-compatible": {
    path: "/v1/chat/completions",
    read: ({ messages, tools = [] }) => ({
      system: messages[0].content,
      prompt: messages[1].content,
      tools: tools.map((tool) => tool.function.name),
      results: messages.filter(({ role }) => role === "tool").map(({ content }) => content),
    }),
    write({ text = null, calls, usage, isCut }, model) {
      const tool_calls = calls.map(({ id, name, input }) => ({
        ...{ id, type: "function" },
        function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
      }));
      const finish_reason = isCut ? "length" : calls.length > 0 ? "tool_calls" : "stop";
      return {
        ...{ id: "chatcmpl-1", object: "chat.completion", created: 1, model },
        choices: [{ index: 0, message: { role: "assistant", content: text, tool_calls }, finish_reason }],
        usage: { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100, ...usage },
      };
    },
  },
};
export const PROVIDERS = Object.keys(FORMATS);

export async function serveModel(script, provider = "openai-compatible") {
  const format = FORMATS[provider];
  const requests = [];
  const { url, close } = await loopback(async (request, response) => {
    if (request.url !== format.path) return response.writeHead(404).end("404 page not found");
    const body = await json(request);
    const seen = { ...format.read(body), body, headers: request.headers, isOpen: true };
    response.on("close", () => Object.assign(seen, { isOpen: false }));
    requests.push(seen);
    const played = await script(seen);
    const step = typeof played === "string" ? { text: played } : played;
    if (step.hangUp) return request.socket.destroy();
    const calls = (step.calls ?? []).map((call) => ({ id: `call_${++callsMade}`, ...call }));
    response.writeHead(step.status ?? 200, { "content-type": "application/json", ...step.headers });
    response.end(JSON.stringify(step.body ?? format.write({ ...step, calls }, body.model)));
  });
  const baseUrl = `${url}/v1`;
  return { requests, close, settings: { provider, name: "claude-haiku-4-5", baseUrl, apiKeyEnv: "MODEL_KEY" } };
}

/** `start`, with a scripted model in the config. */
export async function startWithModel(script, { provider, model, config, env, ...options } = {}) {
  const { requests, settings, close } = await serveModel(script, provider);
  const server = await start({
    ...options,
    config: { model: { ...settings, ...model }, ...config },
    env: { MODEL_KEY: KEY, ...env },
  });
  return { ...server, requests, stopModel: close };
}

/** Follows a call that may have become a job to its result. */
export async function followed(server, first) {
  let text = first;
  while (first.startsWith("Still running") && /^(Still running|job-\d+: running)/.test(text)) {
    // With a handoff of milliseconds, job_output can itself become a job, which then holds the result.
    const [id] = /job-\d+/.exec(text);
    text = (await server.call("job_output", { id, wait_seconds: 10 })).text;
  }
  return text;
}
