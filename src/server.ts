import { Server, type Tool } from "@modelcontextprotocol/server";
import { hintsOf, listingsFor } from "./core/catalogue.ts";
import type { Session } from "./core/session.ts";
import type { Setup } from "./core/setup.ts";
import { lazily } from "./lazily.ts";
import { instructionsFor } from "./mcp/instructions.ts";
import type { Policy } from "./policy/policy.ts";
import { version } from "./version.ts";

export interface Connection extends Setup {
  session: Session;
  era: "legacy" | "modern";
  /** Set where a server is made for one request that carries no instructions, to spare reading them. */
  isGreeted?: boolean;
}

// Loaded at first use, so that none of them delays the tool list.
const toolCalls = lazily(() => import("./mcp/tool-calls.ts"));
const prompts = lazily(() => import("./mcp/prompts.ts"));
const resources = lazily(() => import("./mcp/resources.ts"));

function toolsFor(policy: Policy): Tool[] {
  return listingsFor(policy).map((listing) => ({
    name: listing.name,
    title: listing.title,
    description: listing.description,
    inputSchema: listing.inputSchema as Tool["inputSchema"],
    annotations: { title: listing.title, ...hintsOf(listing) },
    _meta: { "toolhost/tier": listing.tier },
  }));
}

/** The MCP surface, the same for every transport and protocol revision. */
export async function createServer(connection: Connection): Promise<Server> {
  const server = new Server(
    { name: "toolhost", version },
    {
      capabilities: { tools: {}, prompts: {}, resources: {}, completions: {} },
      instructions: connection.isGreeted ? undefined : await instructionsFor(connection),
    },
  );
  server.setRequestHandler("tools/list", () => ({ tools: toolsFor(connection.policy) }));
  server.setRequestHandler("tools/call", async ({ params }, context) =>
    (await toolCalls()).serveToolCall(connection, params, context, server.getClientCapabilities()),
  );
  server.setRequestHandler("prompts/list", async () => (await prompts()).listPrompts(connection));
  server.setRequestHandler("prompts/get", async ({ params }) => (await prompts()).getPrompt(connection, params));
  server.setRequestHandler("resources/templates/list", async () => (await resources()).listTemplates(connection));
  server.setRequestHandler("resources/list", async (_request, { mcpReq }) =>
    (await resources()).listResources(connection, mcpReq.signal),
  );
  server.setRequestHandler("resources/read", async ({ params }, { mcpReq }) =>
    (await resources()).readResource(connection, params.uri, mcpReq.signal),
  );
  server.setRequestHandler("completion/complete", async ({ params }, { mcpReq }) =>
    (await resources()).complete(connection, params, mcpReq.signal),
  );
  return server;
}
