// Raw JSON-RPC, because an SDK client spends longer on a small call than the servers do.
import { Agent, request as httpRequest } from "node:http";

const OLD_PROTOCOL = "2025-11-25";
const NEW_PROTOCOL = "2026-07-28";
const clientInfo = { name: "bench", version: "1" };

function resultOf({ error, result }) {
  if (error) throw new Error(`JSON-RPC ${error.code}: ${error.message}`);
  return result;
}

function onLines(stream, onLine) {
  let partial = "";
  stream.setEncoding("utf8").on("end", () => onLine(partial));
  stream.on("data", (text) => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) onLine(line);
  });
}

const capabilitiesFor = (form) => (form ? { elicitation: {} } : {});
const accepting = (form) => ({ action: "accept", content: form });

async function handshake(request, notify, form) {
  await request("initialize", { protocolVersion: OLD_PROTOCOL, capabilities: capabilitiesFor(form), clientInfo });
  await notify("notifications/initialized");
  return request;
}

/** Each of these resolves to `request(method, params)`. With a `form`, every question gets that answer at once. */
export function overStdio(child, ended, form) {
  const waiting = new Map();
  let lastId = 0;
  onLines(child.stdout, (line) => {
    if (!line.startsWith("{")) return;
    const message = JSON.parse(line);
    if (message.method === "elicitation/create") send({ id: message.id, result: accepting(form) });
    if (message.method) return;
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  let failure;
  ended.then((message) => {
    failure = { error: { code: -32000, message } };
    for (const answer of waiting.values()) answer(failure);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method, params) =>
    new Promise((answer) => {
      if (failure) return answer(failure);
      waiting.set(++lastId, answer);
      send({ id: lastId, method, params });
    }).then(resultOf);
  return handshake(request, (method) => send({ method }), form);
}

function poster(url, token, form) {
  const agent = new Agent({ keepAlive: true });
  const common = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  let lastId = 0;
  /** Resolves with the last message of the response: the whole body, or an event of a stream. */
  const post = (message, headers) =>
    new Promise((resolve, reject) => {
      const sent = httpRequest(url, { method: "POST", agent, headers: { ...common, ...headers } }, (response) => {
        let last;
        onLines(response, (line) => {
          if (!/^(data: )?\{/.test(line)) return;
          last = JSON.parse(line.slice(line.indexOf("{")));
          if (last.method === "elicitation/create") post({ id: last.id, result: accepting(form) }, headers);
        });
        response.on("error", reject).on("end", () => resolve({ ...last, session: response.headers["mcp-session-id"] }));
      });
      sent.on("error", reject).end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
  return (method, params, headers) =>
    post({ id: method.startsWith("notifications/") ? undefined : ++lastId, method, params }, headers);
}

export function overOldHttp(url, token, form) {
  const post = poster(url, token, form);
  const headers = { "mcp-protocol-version": OLD_PROTOCOL };
  const request = async (method, params) => {
    const response = await post(method, params, headers);
    headers["mcp-session-id"] ??= response.session;
    return resultOf(response);
  };
  return handshake(request, (method) => post(method, undefined, headers), form);
}

export function overNewHttp(url, token, form) {
  const post = poster(url, token);
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": NEW_PROTOCOL,
    "io.modelcontextprotocol/clientInfo": clientInfo,
    "io.modelcontextprotocol/clientCapabilities": capabilitiesFor(form),
  };
  return async function request(method, params = {}) {
    const headers = { "mcp-protocol-version": NEW_PROTOCOL, "mcp-method": method };
    if (params.name) headers["mcp-name"] = params.name;
    const result = resultOf(await post(method, { ...params, _meta }, headers));
    const { inputRequests, requestState } = result;
    if (!inputRequests) return result;
    const inputResponses = Object.fromEntries(Object.keys(inputRequests).map((key) => [key, accepting(form)]));
    return request(method, { ...params, requestState, inputResponses });
  };
}
