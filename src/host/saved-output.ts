import { appendFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Scratch } from "./scratch.ts";

const SAVED_OUTPUT = { fileBytes: 64 * 1024 ** 2, sessionBytes: 256 * 1024 ** 2, sessionFiles: 200 };

const sessions = new WeakMap<Scratch, SavedOutput[]>();

/** A copy of long output that `read_file` and `grep` can open. A session keeps its newest. */
export class SavedOutput {
  /** Undefined when the copy could not be made, or has made room for newer ones. */
  path?: string;
  size = 0;
  isCut = false;

  constructor(scratch: Scratch) {
    const kept = sessions.get(scratch) ?? [];
    sessions.set(scratch, kept);
    const isFull = () =>
      kept.length >= SAVED_OUTPUT.sessionFiles ||
      kept.reduce((total, { size }) => total + size, SAVED_OUTPUT.fileBytes) > SAVED_OUTPUT.sessionBytes;
    while (isFull()) kept.shift()?.discard();
    try {
      this.path = scratch.outputPath();
      kept.push(this);
    } catch {
      // The result then says that there is no copy.
    }
  }

  append(text: string): void {
    if (!this.path || this.isCut) return;
    const bytes = Buffer.from(text);
    const room = SAVED_OUTPUT.fileBytes - this.size;
    this.isCut = bytes.length > room;
    try {
      appendFileSync(this.path, bytes.subarray(0, room));
      this.size += Math.min(room, bytes.length);
    } catch {
      this.discard();
    }
  }

  private discard(): void {
    // Deleting 64 MB would hold up other calls. What cannot be deleted now goes with the session's folder.
    if (this.path) rm(this.path, { force: true }).catch(() => {});
    this.path = undefined;
  }
}
