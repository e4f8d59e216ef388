import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { tempFolder, writeFiles } from "./inputs.mjs";
import { BENCH, PEER_NODE } from "./install.mjs";
import { launch } from "./launcher.mjs";
import { PEERS } from "./peers.mjs";
import { overNewHttp, overOldHttp, overStdio } from "./rpc.mjs";

export const VIAS = ["stdio", "old http", "new http", "cli"];
const TOKEN = "token-for-the-benchmark";
// Everyone searches with the ripgrep that toolhost ships. A version manager's shims would slow some peers unfairly.
const PATH = [dirname(rgPath), "/usr/bin", "/bin", process.env.PATH].join(delimiter);
const cleanEnvironment = (home) => ({ PATH, HOME: home, TMPDIR: home, LANG: "C.UTF-8", DO_NOT_TRACK: "1" });

export const isOnPath = (program) => PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));

/** Runs a program to its end and returns what it printed. */
export async function run(program, args, { input, mayFail, extraEnv, ...options } = {}) {
  const env = { ...cleanEnvironment(options.cwd ?? BENCH), ...extraEnv };
  const { code, output, errors } = await launch({ program, args, input, options: { env, ...options } });
  if (code === 0 || mayFail) return output || errors;
  throw new Error(`${program} exited with ${code}: ${errors}`);
}

class Server {
  constructor({ command, env, settleMs = 0, via = "stdio", form }, { root, home }) {
    Object.assign(this, { command, settleMs, via, form, root, home, env: { ...cleanEnvironment(home), ...env } });
  }

  async start() {
    const [program, ...args] = this.command;
    const child = spawn(program, args, { cwd: this.root, env: this.env });
    this.child = child;
    let log = "";
    const listening = new Promise((found) => {
      child.stderr.on("data", (text) => {
        log = (log + text).slice(-2000);
        if (this.via !== "stdio" && /http:\S+\s/.test(log)) found(/http:\S+/.exec(log)[0]);
      });
    });
    child.stdin.on("error", () => {});
    this.ended = new Promise((ended) => child.on("error", ended).on("exit", () => ended(`It exited. ${log}`)));
    if (this.via === "stdio") this.request = await overStdio(child, this.ended, this.form);
    else {
      const url = await Promise.race([listening, this.ended.then((why) => Promise.reject(new Error(why)))]);
      this.request = await (this.via === "old http" ? overOldHttp : overNewHttp)(url, TOKEN, this.form);
    }
    return this;
  }

  /** Lets `work` make many untimed calls. */
  fill(work) {
    return work(this);
  }

  async tools() {
    return (await this.request("tools/list", {})).tools;
  }

  async result(name, args) {
    const { content, isError } = await this.request("tools/call", { name, arguments: args });
    return { isError, text: content.map(({ text = "" }) => text).join("") };
  }

  /** The text of a call that must succeed, or with `fails`, of one that must not. */
  async call(name, args = {}, { fails = false } = {}) {
    const { text, isError = false } = await this.result(name, args);
    if (isError !== fails) throw new Error(`${name} ${fails ? "succeeded" : "failed"}: ${text.slice(0, 500)}`);
    return text;
  }

  /** `VmRSS` is what is resident now, and `VmHWM` the peak. Linux only. */
  memoryMb(field = "VmRSS") {
    const status = readFileSync(`/proc/${this.child.pid}/status`, "utf8");
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1]) / 1024;
  }

  async close() {
    if (!this.child) return;
    this.child.kill();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), 5000);
    await this.ended;
    clearTimeout(timer);
  }
}

/** `toolhost call`: a process for each call. */
class CommandLine extends Server {
  async start() {
    return this;
  }

  async fill(work) {
    const server = await new Server({ ...this, via: "stdio" }, this).start();
    await work(server).finally(() => server.close());
  }

  async result(name, args) {
    const [program, ...common] = this.command;
    const options = { cwd: this.root, env: this.env, input: JSON.stringify(args), mayFail: true };
    const printed = await run(program, [...common, "--json", "call", name, "-"], options);
    return printed.startsWith("{") ? JSON.parse(printed) : { isError: true, text: printed };
  }
}

/** A peer or toolhost, not yet started. `toolhost` holds its extra `args`, `env` and `config`, and its user's `form`. */
export function createServer(name, { root, via = "stdio", toolhost = {} }, options) {
  const place = { root, home: tempFolder() };
  if (name === "bare") return new Server({ command: [PEER_NODE, join(BENCH, "lib/bare-server.mjs")] }, place);
  if (name !== "toolhost") return new Server(PEERS[name](place), place);
  if (toolhost.config) writeFiles(place.home, { "toolhost/config.json": JSON.stringify(toolhost.config) });
  const command = [
    options["system-node"] ? process.execPath : PEER_NODE,
    ...(options.profile ? ["--cpu-prof", `--cpu-prof-dir=${resolve(options.profile)}`] : []),
    ...[join(BENCH, "../dist/main.js"), "--root", root, "--approvals", "client", ...(toolhost.args ?? [])],
    ...(via.endsWith("http") ? ["--http", "--port", "0"] : []),
  ];
  const env = { TOOLHOST_HOME: join(place.home, "toolhost"), TOOLHOST_TOKEN: TOKEN, ...toolhost.env };
  return new (via === "cli" ? CommandLine : Server)({ command, env, via, form: toolhost.form }, place);
}
