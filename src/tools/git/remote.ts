import { defineTool } from "../../core/tool.ts";
import { ToolError } from "../../errors.ts";
import { type GitOutput, NO_DIFF_PROGRAMS, Repository } from "../../host/git/repository.ts";
import type { Settings } from "../../host/git/settings.ts";
import { pacer } from "../../host/pace.ts";
import { entryAt } from "../../host/real-path.ts";
import { asCommand, name, path } from "./common.ts";
import { parseCounts, summarise } from "./diff.ts";
import { describeStatus, operationIn } from "./status.ts";
import { changedBy, commitOf, differing, guardWrites } from "./writes.ts";

const input = { remote: name.optional(), branch: name.optional(), path };
type Wanted = { remote?: string; branch?: string };

export function networkAdvice({ access: { policy } }: Repository, { stderr }: GitOutput): string | undefined {
  const isCutOff = policy.sandbox && !policy.sandbox.network && /unable to|could not|connect/i.test(stderr);
  return isCutOff ? "The sandbox has no network. The user can turn on sandbox.network in the config." : undefined;
}

/** A failure of a command that talks to a remote. */
function failure(repository: Repository, output: GitOutput, lead = ""): ToolError {
  const said = repository.complaint({ stdout: "", stderr: output.stderr.replace(/^hint:.*\n/gm, "") });
  return new ToolError([lead, said, networkAdvice(repository, output)].filter(Boolean).join("\n"));
}

async function currentBranch(repository: Repository): Promise<string | undefined> {
  return (await repository.ask(["branch", "--show-current"])).trim() || undefined;
}

/** Only a configured remote: a URL or a folder would be a connection or a read that no rule has judged. */
function chooseRemote({ remotes }: Settings, ...preferred: (string | undefined)[]): string {
  const remote = preferred.find(Boolean) ?? (remotes.length === 1 ? remotes[0] : "origin") ?? "";
  if (remote === "." || remotes.includes(remote)) return remote;
  const known = remotes.length > 0 ? `Use one of: ${remotes.join(", ")}` : "Add one with git remote add";
  throw new ToolError(`There is no remote ${remote}. ${known}.`);
}

/** The settings that would make a plain push force or delete, as options for the blocks to see. */
export function forcingSettings(settings: Settings, remotes = settings.remotes): string[] {
  return remotes.flatMap((remote) => [
    ...(settings.isOn(`remote.${remote}.mirror`) ? ["-c", `remote.${remote}.mirror=true`] : []),
    ...settings
      .values(`remote.${remote}.push`)
      .flatMap((refspec) => (/^(\+|:.)/.test(refspec) ? ["-c", `remote.${remote}.push=${refspec}`] : [])),
  ]);
}

async function planPush(repository: Repository, wanted: Wanted): Promise<{ remote: string; args: string[] }> {
  const settings = await repository.settings();
  const branch = wanted.branch ?? (await currentBranch(repository));
  if (!branch) throw new ToolError("HEAD is on no branch. Make one with git_checkout and create_new, or name one.");
  const about = (key: string) => settings.get(`branch.${branch}.${key}`);
  const tracked = about("remote") === "." ? undefined : about("remote");
  const remote = chooseRemote(
    settings,
    wanted.remote,
    about("pushremote"),
    settings.get("remote.pushdefault"),
    tracked,
  );
  const upstream = tracked && about("merge");
  const isRenamed = upstream && upstream !== `refs/heads/${branch}` && remote === tracked;
  const goesUpstream = isRenamed && /^(upstream|tracking)$/.test(settings.get("push.default") ?? "");
  // A branch that was started from origin/main tracks that until it is first pushed under its own name.
  const isFirst = !/^\+|:/.test(branch) && (!upstream || (isRenamed && !goesUpstream));
  const refspec = goesUpstream ? `${branch}:${upstream}` : branch;
  return { remote, args: [...(isFirst ? ["--set-upstream"] : []), remote, refspec] };
}

export const gitPush = defineTool({
  name: "git_push",
  tier: "always",
  effect: "run",
  description: "Push a branch, by default the current one. A first push sets the upstream.",
  details:
    "`remote` is a configured remote: by default the branch's own, else the only one, else `origin`. Forcing and deleting are blocked, whether `branch` or the remote's settings ask for it. In the sandbox it needs `sandbox.network`.",
  input,
  example: { remote: "origin" },
  async assess({ path, ...wanted }, context) {
    const repository = Repository.open(context, path);
    const { remote, args } = await planPush(repository, wanted);
    return asCommand(path, ...forcingSettings(await repository.settings(), [remote]), "push", ...args);
  },
  async run({ path, ...wanted }, context) {
    const repository = Repository.open(context, path);
    const { remote, args } = await planPush(repository, wanted);
    const output = await repository.run(["push", "--porcelain", ...args]);
    const refs = [...output.stdout.matchAll(/^[ +*!=-]\t\S*:(?:refs\/\w+\/)?(\S+)\t(.*)$/gm)];
    const outcome = refs.map(([, ref, summary]) => `${remote}/${ref}: ${summary}`).join("\n");
    if (output.code !== 0) {
      const advice =
        /fetch first|non-fast-forward/.test(outcome) && "The remote has newer commits. Run git_pull first.";
      // Without a report on the refs, what is there comes from a hook.
      throw failure(
        repository,
        output,
        ["Not pushed.", outcome || output.stdout.trim(), advice].filter(Boolean).join("\n"),
      );
    }
    const upstream = /could not (write|lock) config/.test(output.stderr)
      ? "The upstream is not recorded, because git's config cannot be written, as in the sandbox."
      : output.stdout.includes("set up to track") && "It is now the upstream.";
    // Such as the address at which to open a pull request.
    const fromRemote = output.stderr.match(/^remote: +\S.*/gm)?.join("\n");
    const said = repository.complaint({ stdout: "", stderr: fromRemote ?? "" });
    return [outcome, upstream, said].filter(Boolean).join("\n");
  },
});

/** The remote, and the branch unless it is the upstream. */
async function planPull(repository: Repository, wanted: Wanted): Promise<string[]> {
  if (/^\+|:/.test(wanted.branch ?? "")) throw new ToolError("branch is a branch of the remote, not a refspec.");
  const settings = await repository.settings();
  const current = await currentBranch(repository);
  const tracked = settings.get(`branch.${current}.remote`);
  const remote = chooseRemote(settings, wanted.remote, tracked);
  const branch = wanted.branch ?? (remote === tracked ? undefined : current);
  return branch ? [remote, branch] : [remote];
}

/** git overwrites an ignored file, such as a local .env, without a word when a commit brings one of that name. */
async function refuseOverwriting(repository: Repository, incoming: string[]): Promise<void> {
  const hasHead = await commitOf(repository, "HEAD");
  const differ = (filter: string) => differing(repository, `--diff-filter=${filter}`, "HEAD", "FETCH_HEAD", "--");
  const added = new Set(hasHead ? await differ("A") : incoming);
  // Where case does not count, a file whose name only changes case seems to be there already.
  const removed = new Set((hasHead && added.size > 0 ? await differ("D") : []).map((name) => name.toLowerCase()));
  const pace = pacer(repository.access.signal);
  for (const name of incoming.filter((each) => added.has(each) && !removed.has(each.toLowerCase()))) {
    if (entryAt(repository.real(name))?.isFile()) {
      const what = repository.permits(name, "list")
        ? repository.shown(name)
        : "a file that is denied or outside the roots";
      throw new ToolError(`Not pulled: it would overwrite ${what}, which is not committed here. Move it away first.`);
    }
    await pace();
  }
}

/** Fetches, to learn what the pull would change before it does. */
export async function guardPull(repository: Repository, source: string[]): Promise<void> {
  const fetched = await repository.run(["fetch", "--quiet", ...source]);
  if (fetched.code !== 0) throw failure(repository, fetched, "Not pulled.");
  const incoming = await changedBy(repository, "FETCH_HEAD", true);
  await guardWrites(repository, async () => incoming);
  if (incoming.length > 0) await refuseOverwriting(repository, incoming);
}

export const gitPull = defineTool({
  name: "git_pull",
  tier: "once",
  effect: "run",
  description: "Pull from the upstream, or from remote and branch.",
  details:
    "It merges unless the user's settings say to rebase or only to fast-forward. It is refused where it would overwrite an ignored file. The result is what changed, and the status. On a conflict the call fails, lists the files and leaves the merge open for `git_commit`. `remote` is a configured remote. In the sandbox it needs `sandbox.network`.",
  input,
  example: { remote: "origin" },
  assess: async ({ path, ...wanted }, context) =>
    asCommand(path, "pull", ...(await planPull(Repository.open(context, path), wanted))),
  async run({ path, ...wanted }, context) {
    const repository = Repository.open(context, path);
    const source = await planPull(repository, wanted);
    await guardPull(repository, source);
    const before = await commitOf(repository, "HEAD");
    // Left without a choice, git refuses to pull into a branch that has diverged.
    const settings = (await repository.settings()).get("pull.rebase") ? [] : ["pull.rebase=false"];
    const output = await repository.run(["pull", "--quiet", "--no-edit", ...source], { settings });
    const status = await describeStatus(repository);
    if (output.code !== 0) {
      const hasStopped = operationIn(repository) && status.includes("\nConflicts:");
      throw hasStopped
        ? new ToolError(`The pull stopped at conflicts.\n${status}`)
        : failure(repository, output, "Not pulled.");
    }
    const after = (await commitOf(repository, "HEAD")) ?? "";
    if (before === after) return `Already up to date.\n${status}`;
    if (!before) return `Pulled up to ${after.slice(0, 7)}\n${status}`;
    const counts = await repository.ask(["diff", ...NO_DIFF_PROGRAMS, "--numstat", "-z", before, after, "--"]);
    const changes = parseCounts(counts).filter(({ names }) => names.every((name) => repository.permits(name, "list")));
    return `Pulled ${before.slice(0, 7)}..${after.slice(0, 7)}: ${summarise(repository, changes)}\n${status}`;
  },
});
