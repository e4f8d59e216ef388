// Real Tailscale inside the benchmark's network namespace. `.ci/setup/tailscale.sh` builds the programs.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tempFolder } from "../lib/inputs.mjs";
import { isIsolated } from "../lib/isolate.mjs";
import { run } from "../lib/servers.mjs";
import { includes, program, times, workload } from "./workload.mjs";

const HUB = "10.99.0.1";
const QUIET = { TS_NO_LOGS_NO_SUPPORT: "true", TS_DISABLE_PORTMAPPER: "true" };
const ip = (line) => execSync(`ip ${line}`, { env: { PATH: `${process.env.PATH}:/usr/sbin` } });

/** The first machine is this one, with a TUN device. The others use userspace networking. */
async function startTailnet(count, defer) {
  assert.ok(isIsolated, "A tailnet is made only in a network namespace.");
  const folder = tempFolder();
  const env = { PATH: process.env.PATH, HOME: folder, TS_LOGS_DIR: folder, ...QUIET };
  const background = (name, args) => {
    const child = spawn(name, args, { env, stdio: "ignore" });
    defer(() => child.kill("SIGKILL") && once(child, "exit"));
  };
  // tailscaled waits for an interface other than loopback.
  ip("link add hub up type bridge");
  defer(() => ip("link delete hub"));
  ip(`address add ${HUB}/24 dev hub`);
  background("tailnet-control", [HUB]);
  const sockets = times(count, (at) => join(folder, `${at}.sock`));
  for (const [at, socket] of sockets.entries()) {
    background("tailscaled", ["--state=mem:", `--socket=${socket}`, ...(at ? ["--tun=userspace-networking"] : [])]);
  }
  await sleep(1000);
  const options = [`--login-server=http://${HUB}:9911`, "--accept-dns=false", "--netfilter-mode=off", "--timeout=60s"];
  for (const [at, socket] of sockets.entries()) {
    await run("tailscale", [`--socket=${socket}`, "up", `--hostname=machine${at}`, ...options], { env });
  }
  await run("tailscale", [`--socket=${sockets[0]}`, "ping", "--tsmp", "--until-direct=false", "-c=30", "machine1"], {
    env,
  });
  return { socket: sockets[0], toolhost: { env: { TS_SOCKET: sockets[0], ...QUIET } } };
}

const onTailnet = (tool, options) => (count) =>
  workload(tool, `${count} machines`, {
    needs: ["tailscale", "tailscaled", "tailnet-control"],
    runs: 9,
    prepare: ({ defer }) => startTailnet(count, defer),
    bare: program("tailscale", ({ socket }) => [`--socket=${socket}`, "status", "--json"]),
    check: includes(`machine${count - 1}`),
    ...options,
  });

export const status = onTailnet("tailscale_status", { check: includes("is connected") });
export const machines = onTailnet("tailscale_machines");
export const inventory = onTailnet("tailscale_export");
export const probe = onTailnet("tailscale_runner_probe", {
  detail: "a closed port",
  args: { target: "machine1" },
  check: includes("Nothing listens"),
});
