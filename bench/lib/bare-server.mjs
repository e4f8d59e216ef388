// The least that a server on the MCP SDK can do for a small file call: no argument check, confinement, journal or audit.
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

function replace(path, content) {
  writeFileSync(`${path}.tmp`, content);
  renameSync(`${path}.tmp`, path);
  return "Done";
}

const tools = {
  read_file: ({ path }) => readFileSync(path, "utf8"),
  write_file: ({ path, content }) => replace(path, content),
  edit_file: ({ path, old_string, new_string }) =>
    replace(path, readFileSync(path, "utf8").replace(old_string, new_string)),
  list_directory: ({ path }) => readdirSync(path).join("\n"),
};

serveStdio(() => {
  const server = new Server({ name: "bare", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/call", ({ params }) => ({
    content: [{ type: "text", text: tools[params.name](params.arguments) }],
  }));
  return server;
});
