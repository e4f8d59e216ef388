import { Refusal } from "../../errors.ts";
import { NO_DIFF_PROGRAMS, type Repository } from "../../host/git/repository.ts";
import { isWithin } from "../../policy/containment.ts";
import { coveringPatterns, isPrivate, pathRefusal } from "../../policy/paths.ts";
import { patternsFor } from "../../policy/rules.ts";

/** Whether policy protects anything from git's writes here. Only then is it worth finding out what git would write. */
export function limitsWrites({ access: { policy }, top }: Repository): boolean {
  return patternsFor(policy.deny, "write").length > 0 || policy.privatePaths.some((path) => isWithin(top, path));
}

/** Throws if a file that git would change is denied by a `write` rule, or is toolhost's own. */
export async function guardWrites(repository: Repository, changed: () => Promise<string[]>): Promise<void> {
  if (!limitsWrites(repository)) return;
  const { policy } = repository.access;
  for (const real of (await changed()).map((name) => repository.real(name))) {
    if (isPrivate(policy, real) || coveringPatterns(policy, policy.deny, "write", real).length > 0) {
      throw new Refusal(`git would change a protected file: ${pathRefusal(policy, real, "write")}`);
    }
  }
}

/** The files that differ, by the arguments of `git diff`, with both names of a rename. */
export function differing(repository: Repository, ...sides: string[]): Promise<string[]> {
  return repository.names(["diff", ...NO_DIFF_PROGRAMS, "--name-only", "--no-renames", "-z", ...sides]);
}

/** The commit that a revision means, if any. */
export async function commitOf(repository: Repository, revision: string): Promise<string | undefined> {
  const { stdout } = await repository.look(["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
  return /^[0-9a-f]+(?=\n$)/.exec(stdout)?.[0];
}

/** The files that going from HEAD to a revision changes or, with `merging`, that bringing it in does. */
export async function changedBy(repository: Repository, revision: string, merging = false): Promise<string[]> {
  const [head, commit] = [await commitOf(repository, "HEAD"), await commitOf(repository, revision)];
  if (!commit) return [];
  if (!head) return repository.names(["ls-tree", "-r", "--name-only", "-z", commit]);
  const base = merging ? (await repository.look(["merge-base", head, commit])).stdout.trim() : "";
  return differing(repository, base || head, commit, "--");
}

/** The files that checking out a branch changes. A name that only a remote has means that branch. */
export async function changedByCheckout(repository: Repository, target: string): Promise<string[]> {
  const remotes = (await commitOf(repository, target)) ? [] : (await repository.settings()).remotes;
  const revisions = [target, ...remotes.map((remote) => `${remote}/${target}`)];
  return (await Promise.all(revisions.map((revision) => changedBy(repository, revision)))).flat();
}

/** The files that applying a stash changes, untracked ones included. */
export async function changedByStash(repository: Repository, stash: string): Promise<string[]> {
  if (!(await commitOf(repository, stash))) return [];
  const untracked = await commitOf(repository, `${stash}^3`);
  return [
    ...(await differing(repository, `${stash}^1`, stash, "--")),
    ...(untracked ? await repository.names(["ls-tree", "-r", "--name-only", "-z", untracked]) : []),
  ];
}
