import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { BENCH } from "./install.mjs";
import { run } from "./servers.mjs";

const cache = join(BENCH, "node_modules/.cache/memory");
export const modelFolder = join(cache, "data/models/Xenova/all-MiniLM-L6-v2");

/** toolhost downloads its model at the first search of a store that is not empty. */
export async function installModel() {
  if (existsSync(join(modelFolder, "onnx/model_quantized.onnx"))) return;
  const env = { ...process.env, TOOLHOST_HOME: cache };
  const call = (...args) => run(process.execPath, [join(BENCH, "../dist/main.js"), "call", ...args], { env });
  await call("memory_store", "--text", "Any text");
  assert.doesNotMatch(await call("memory_search", "--query", "text"), /keywords only/);
}
