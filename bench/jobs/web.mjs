import assert from "node:assert/strict";
import { faster } from "../lib/goals.mjs";
import { LANDMARK, servePage } from "../lib/web.mjs";

export const jobs = [
  {
    name: "Fetch a 150 KB page",
    goal: faster(2),
    runs: 30,
    prepare: async ({ defer }) => ({
      origin: await servePage(150_000, defer),
      // Everyone returns the whole page in one answer.
      toolhost: {
        args: ["--allow", "web_fetch(127.0.0.1)"],
        config: { toolOutputTruncation: { threshold: 500_000, maxLines: 50_000 } },
      },
    }),
    // Each call has a new URL, so no cache helps.
    contenders: {
      toolhost: (server, { origin, turn }) => server.call("web_fetch", { url: `${origin}/${turn}` }),
      "mcp-npx-fetch": (server, { origin, turn }) => server.call("fetch_markdown", { url: `${origin}/${turn}` }),
      "mcp-server-fetch": (server, { origin, turn }) =>
        server.call("fetch", { url: `${origin}/${turn}`, max_length: 999_999 }),
    },
    mostRuns: { "mcp-server-fetch": 7 },
    check: (answer) => assert.ok(answer.includes(LANDMARK) && !answer.includes("<p>") && answer.length > 50_000),
  },
];
