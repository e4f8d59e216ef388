import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "../../errors.ts";
import { absolutePath } from "../real-path.ts";
import { gitFolderOf } from "../repository.ts";

export const LIST_SETTINGS = ["config", "--list", "--null", "--show-scope", "--show-origin"];
// File systems stamp coarsely, so a file that changed this recently may change again unseen.
const SETTLED_MS = 50;
/** Where the current branch is kept, in each of git's two formats. */
const BRANCH_FILES = ["HEAD", "reftable/tables.list"];
const NAMES_PROGRAM = /^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|gpg\.(.*\.)?program)$/s;
const NAMES_TRANSPORT_PROGRAM =
  /^(core\.(sshcommand|askpass|alternaterefscommand)|credential\.(.*\.)?helper|remote\..*\.(upload|receive)pack)$/s;

interface Setting {
  key: string;
  value: string;
  /** The file that it stands in. */
  origin?: string;
  /** It comes from the repository, not from the user or the system. */
  isLocal: boolean;
}

function stampOf(path: string): number {
  try {
    return statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  } catch {
    return -1;
  }
}

/** Where git usually looks for the system's and the user's settings. Its listing names none that is missing or empty. */
function outerFiles(): string[] {
  const { GIT_CONFIG_SYSTEM = "/etc/gitconfig", GIT_CONFIG_GLOBAL, HOME = homedir(), XDG_CONFIG_HOME } = process.env;
  if (GIT_CONFIG_GLOBAL) return [GIT_CONFIG_SYSTEM, GIT_CONFIG_GLOBAL];
  return [GIT_CONFIG_SYSTEM, join(HOME, ".gitconfig"), join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", "config")];
}

/** A repository's configuration as git listed it, good for as long as the files behind it stay the same. */
export class Settings {
  private readonly all: Setting[];
  private readonly stamps: [path: string, stamp: number][];
  /** `key=value` pairs that switch off each program that the repository names. */
  readonly disarming: string[] = [];
  /** The filters among them. */
  readonly disarmedFilters = new Set<string>();

  constructor(top: string, listing: string, listedAt: number) {
    this.all = [...listing.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
      ([, scope = "", origin = "", key = "", value = "true"]) => ({
        key,
        value,
        origin: origin.startsWith("file:") ? resolve(top, origin.slice(5)) : undefined,
        isLocal: scope === "local" || scope === "worktree",
      }),
    );
    const gitFolder = gitFolderOf(top);
    const files = this.all.flatMap(({ key, value, origin }) => {
      if (!origin) return [];
      if (!/^include(if\..*)?\.path$/s.test(key)) return [origin];
      // An included file may be empty, missing or meant for another branch today.
      return [origin, absolutePath(value, dirname(origin)), ...BRANCH_FILES.map((name) => join(gitFolder, name))];
    });
    const own = ["config", "config.worktree", "commondir"].map((name) => join(gitFolder, name));
    if (gitFolder !== join(top, ".git")) own.push(join(top, ".git"));
    this.stamps = [...new Set([...own, ...outerFiles(), ...files])].map((path) => {
      const stamp = stampOf(path);
      return [path, stamp > listedAt - SETTLED_MS ? Number.NaN : stamp];
    });
    this.disarm();
  }

  get areCurrent(): boolean {
    return this.stamps.every(([path, stamp]) => stampOf(path) === stamp);
  }

  /** A key is in lower case, apart from its middle part. */
  values(key: string): string[] {
    return this.all.flatMap((setting) => (setting.key === key ? [setting.value] : []));
  }

  get(key: string): string | undefined {
    return this.all.findLast((setting) => setting.key === key)?.value;
  }

  /** Undefined when it is not set. */
  isOn(key: string): boolean | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : !/^(false|no|off|0|)$/i.test(value);
  }

  /** A setting of the repository's own that would run a program on the way to a remote. */
  get transportProgram(): string | undefined {
    return this.all.find(({ key, value, isLocal }) => isLocal && value && NAMES_TRANSPORT_PROGRAM.test(key))?.key;
  }

  get remotes(): string[] {
    return [...new Set(this.all.flatMap(({ key }) => /^remote\.(.+)\.(?:push)?url$/s.exec(key)?.[1] ?? []))];
  }

  private disarm(): void {
    // Git LFS is the user's own filter, but runs the extensions that a repository configures.
    const extendsLfs = this.all.some(({ key, isLocal }) => isLocal && key.startsWith("lfs.extension."));
    for (const { key, isLocal } of this.all) {
      const driver = key.slice(0, key.lastIndexOf("."));
      const isHook = /^hook\..*\.(command|event)$/s.test(key);
      const isLfs = extendsLfs && key.startsWith("filter.lfs.");
      if (!isHook && !(NAMES_PROGRAM.test(key) && (isLocal || isLfs))) continue;
      if (/[=\ufffd]/.test(key)) {
        throw new Refusal(`The git setting ${key} names a program and cannot be switched off. Rename it.`);
      }
      const usersOwn = isLfs ? undefined : this.all.findLast((other) => other.key === key && !other.isLocal);
      this.disarming.push(isHook ? `${driver}.enabled=false` : `${key}=${usersOwn?.value ?? ""}`);
      if (usersOwn || !key.startsWith("filter.")) continue;
      this.disarming.push(`${driver}.required=false`);
      this.disarmedFilters.add(driver.slice("filter.".length));
    }
  }
}
