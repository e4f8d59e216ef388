import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { seeded, shared, sourceText, word } from "./inputs.mjs";

export const gitIn = (cwd) => (args, input) =>
  execFileSync("git", args, { cwd, input, env: { PATH: process.env.PATH }, encoding: "utf8", stdio: "pipe" });

/** `files` files in the first commit, then commits that each rewrite one. */
export function fillRepository(root, files, commits) {
  const random = seeded(commits);
  const git = gitIn(root);
  const names = Array.from({ length: files }, (_, index) => `src/part${index % 100}/${word(random)}${index}.ts`);
  const data = (text) => `data ${text.length}\n${text}\n`;
  const change = (name) => `M 644 inline ${name}\n${data(sourceText(400, random))}`;
  const stream = Array.from({ length: commits }, (_, index) => {
    const head = `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1_700_000_000 + index * 60} +0000\n`;
    return head + data(`Change ${index + 1}`) + (index ? [names[random(files)]] : names).map(change).join("");
  });
  git(["init", "--quiet", "--initial-branch=main"]);
  git(["fast-import", "--quiet"], stream.join(""));
  git(["reset", "--quiet", "--hard"]);
  // A file as new as the index would be read again on every status.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
  git(["status", "--short"]);
  git(["config", "user.name", "Bench"]);
  git(["config", "user.email", "bench@example.com"]);
  // Housekeeping in the background would fall into somebody's time.
  git(["config", "gc.auto", "0"]);
  return { names, newest: `Change ${commits}` };
}

/** A repository that is only read. Its last file has an unsaved line. */
export const repository = (files, commits) =>
  shared(`repository ${files} ${commits}`, (root) => {
    const { names, newest } = fillRepository(root, files, commits);
    const changed = names.at(-1);
    appendFileSync(join(root, changed), "unsaved();\n");
    return { changed, newest };
  });
