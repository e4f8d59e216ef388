import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { delimiter, isAbsolute, join, parse } from "node:path";
import { isWithin } from "../../policy/containment.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Access } from "../access.ts";
import { limiter } from "../limiter.ts";
import { ownTurn } from "../pace.ts";
import { entryAt, realEntry, realPath } from "../real-path.ts";
import { childEnvironment, type Environment, findProjectProgram } from "./environment.ts";
import { findRuntime, type RuntimeName, runtimes } from "./runtimes.ts";
import { runProgram } from "./spawn.ts";

const TIMEOUT_SECONDS = 10;
export const TOOLS = [
  ...["git", "gh", "npm", "pnpm", "yarn", "bun", "deno", "uv", "go", "rustc", "java", "ruby", "php"],
  ...["gcc", "clang", "make", "cmake", "docker"],
];
const VERSION_ARGS: Record<string, string[]> = { go: ["version"], java: ["-version"] };
/** Asked for a version, launchers would otherwise download a toolchain or look for an update. */
const OFFLINE: Environment = {
  COREPACK_ENABLE_NETWORK: "0",
  GOTOOLCHAIN: "local",
  RUSTUP_AUTO_INSTALL: "0",
  MISE_OFFLINE: "1",
  DENO_NO_UPDATE_CHECK: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  DO_NOT_TRACK: "1",
};

export interface Installed {
  /** As it is typed. */
  name: string;
  path?: string;
  version?: string;
  /** It was not run, because an agent could have written it. */
  isInWorkspace?: boolean;
}

/** Without Apple's developer tools, these open a window that offers to install them. */
export const isAppleStub = (path: string): boolean => /^\/usr\/bin\/(git|python3|gcc|clang|make)$/.test(path);

/** The first dotted number outside brackets, where compilers name their package, or else inside. */
export function versionIn(output: string): string | undefined {
  // Java announces options from the environment first.
  const text = output.replace(/^(NOTE: )?Picked up .*/gm, "");
  const dotted = /(?<=version ")[^"]+|\d+(\.\d+)+/;
  return (dotted.exec(text.replace(/\([^()]*\)/g, "")) ?? dotted.exec(text))?.[0];
}

function isInWorkspace({ roots, sandbox }: Policy, path: string): boolean {
  const writable = [...roots, ...(sandbox ? sandbox.writable : [])];
  try {
    const spellings = [path, realEntry(path), realPath(path)];
    return spellings.some((spelling) => writable.some((folder) => isWithin(folder, spelling)));
  } catch {
    // What cannot be resolved cannot be vouched for.
    return true;
  }
}

/** The runtimes of execute_code and common tools, as a command would find them. Runs nothing that a workspace supplies. */
export async function findInstalled(access: Access): Promise<{ runtimes: Installed[]; tools: Installed[] }> {
  const { policy } = access;
  const { PATH = "" } = await childEnvironment(policy.passEnv);
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder));
  // A script finds its interpreter on PATH, and a launcher its settings in the current folder and those above.
  const safePath = folders.filter((folder) => !isInWorkspace(policy, folder)).join(delimiter);
  // Two dozen programs at once would take the processors from other calls.
  const inTurn = limiter(availableParallelism() + 1);
  const run = async (program: string, args: string[], env?: Environment) => {
    await ownTurn();
    const answer = await runProgram(access, {
      ...{ program, args, env: { ...OFFLINE, ...env, PATH: safePath } },
      configuredCwd: parse(program).root,
      outsideSandbox: true,
      timeoutSeconds: TIMEOUT_SECONDS,
      maxBytes: 16_384,
    }).catch(() => access.signal.throwIfAborted());
    return answer && answer.code === 0 ? `${answer.stdout}\n${answer.stderr}` : undefined;
  };
  const ask: typeof run = (...command) => inTurn(() => run(...command), access.signal);
  const lacksAppleTools = process.platform === "darwin" && (await ask("/usr/bin/xcode-select", ["-p"])) === undefined;

  const inspect = async (name: string, path: string | undefined, args: string[], env?: Environment) => {
    if (!path || (lacksAppleTools && isAppleStub(path))) return { name };
    if (isInWorkspace(policy, path)) return { name, path, isInWorkspace: true };
    return { name, path, version: versionIn((await ask(path, args, env)) ?? "") };
  };
  const inspectRuntime = async (key: RuntimeName): Promise<Installed> => {
    const { programs, versionArgs, env } = runtimes[key];
    // A project's own Python comes first for a command. The Bash on Windows' PATH is not the one that commands get.
    const paths = await Promise.all(key === "bash" ? [findRuntime(key)] : programs.map(findProjectProgram));
    const path = paths.find(Boolean);
    return inspect(parse(path ?? programs[0] ?? key).name, path, versionArgs, env);
  };
  const inspectTool = async (name: string): Promise<Installed> => {
    const found = await inspect(name, await findProjectProgram(name), VERSION_ARGS[name] ?? ["--version"]);
    if (found.path || process.platform !== "win32") return found;
    // A batch file needs a shell, so it is only named.
    return { name, path: folders.map((folder) => join(folder, `${name}.cmd`)).find((path) => entryAt(path)) };
  };
  // Each program listens for the end of the call.
  setMaxListeners(0, access.signal);
  const [languages, tools] = await Promise.all([
    Promise.all((Object.keys(runtimes) as RuntimeName[]).map(inspectRuntime)),
    Promise.all(TOOLS.map(inspectTool)),
  ]);
  return { runtimes: languages, tools };
}
