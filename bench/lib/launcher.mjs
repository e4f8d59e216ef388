// Starting a program takes longer the more memory its parent holds, and the benchmark comes to hold much.
// So a small process starts them, and the time spent in reaching it is kept apart.
import { fork } from "node:child_process";
import { PEER_NODE } from "./install.mjs";

const waiting = new Map();
let launcher;
let lastId = 0;
let relayMs = 0;

/** The time that all launches so far have taken beyond their programs' own. */
export const timeInRelay = () => relayMs;

function start() {
  const child = fork(new URL("launcher-process.mjs", import.meta.url), {
    serialization: "advanced",
    execPath: PEER_NODE,
  });
  child.unref();
  return child.on("message", ({ id, ...result }) => waiting.get(id)(result));
}

/** Large outputs make it grow too, so each job gets a new one. */
export function endLauncher() {
  launcher?.kill();
  launcher = undefined;
}

export async function launch(command) {
  const began = performance.now();
  const id = ++lastId;
  launcher ??= start();
  launcher.channel.ref();
  const { ms, ...result } = await new Promise((done) => {
    waiting.set(id, done);
    launcher.send({ id, ...command });
  });
  waiting.delete(id);
  if (waiting.size === 0) launcher.channel.unref();
  relayMs += performance.now() - began - ms;
  return result;
}
