import { closeSync, constants, existsSync, fstatSync, openSync, readlinkSync, readSync } from "node:fs";
import { Refusal, ToolError } from "../errors.ts";
import { formatSize } from "../text/format.ts";
import type { Access } from "./access.ts";
import { pacer } from "./pace.ts";
import { type ExistingPlace, locateExisting, requireFile } from "./paths.ts";

export const CHUNK_BYTES = 1 << 20;
/** What `chunks` yields. It stays in the processor's cache while it is looked at. */
export const SCANNED_BYTES = 1 << 18;
const HAS_DESCRIPTOR_LINKS = process.platform === "linux" && existsSync("/proc/self/fd");
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** A regular file that was already confined, open for reading. */
export class OpenFile {
  readonly size: number;
  private readonly descriptor: number;

  constructor(real: string) {
    this.descriptor = openSync(real, READ_FLAGS);
    const stats = fstatSync(this.descriptor);
    this.size = stats.size;
    if (stats.isFile() && this.isAt(real)) return;
    this.close();
    throw new Refusal(`${real} was replaced while it was being opened. Try again.`);
  }

  /** A folder on the way may have been swapped for a link since the path was checked. Linux can tell. */
  private isAt(real: string): boolean {
    if (!HAS_DESCRIPTOR_LINKS) return true;
    // Some mounts, such as WSL's drives, ignore case.
    const opened = readlinkSync(`/proc/self/fd/${this.descriptor}`).toLowerCase();
    return [real, `${real} (deleted)`].some((path) => path.toLowerCase() === opened);
  }

  /** Fills `into` from a position, and returns the part that was filled. */
  read(position: number, into: Buffer): Buffer {
    return into.subarray(0, readSync(this.descriptor, into, 0, into.length, position));
  }

  /** Each chunk is overwritten by the next. */
  async *chunks(signal?: AbortSignal, from = 0): AsyncGenerator<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.min(SCANNED_BYTES, this.size));
    const pace = pacer(signal);
    for (let position = from; position < this.size; position += buffer.length) {
      yield this.read(position, buffer);
      await pace();
    }
  }

  /** A large file is read into shared memory, which a worker gets without a copy. */
  async readAll(): Promise<Buffer> {
    if (this.size <= CHUNK_BYTES) return this.read(0, Buffer.allocUnsafe(this.size));
    const bytes = Buffer.from(new SharedArrayBuffer(this.size));
    const pace = pacer();
    for (let position = 0; position < this.size; position += CHUNK_BYTES) {
      const { length } = this.read(position, bytes.subarray(position, position + CHUNK_BYTES));
      if (length < CHUNK_BYTES) return bytes.subarray(0, position + length);
      await pace();
    }
    return bytes;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

export async function withOpenFile<T>(real: string, use: (file: OpenFile) => Promise<T>): Promise<T> {
  const file = new OpenFile(real);
  try {
    return await use(file);
  } finally {
    file.close();
  }
}

/** Opens a user's path for reading, for the time that `use` takes. */
export async function openFile<T>(
  access: Access,
  path: string,
  use: (file: OpenFile, place: ExistingPlace) => Promise<T>,
): Promise<T> {
  const place = locateExisting(access, path, "read");
  requireFile(place);
  return withOpenFile(place.real, (file) => use(file, place));
}

export function requireAtMost(size: number, limit: number, shown: string, advice: string): void {
  if (size > limit)
    throw new ToolError(`${shown} is ${formatSize(size)}, over the limit of ${formatSize(limit)}. ${advice}`);
}
