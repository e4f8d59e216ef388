import { type OpenFile, SCANNED_BYTES } from "./files.ts";

/**
 * Finds lines in a file of any size, in flat memory.
 * No count outlives it: a write through a memory map can leave a file's size and times as they were.
 */
export class LineScanner {
  total?: number;
  /** The number of newlines before each chunk that was passed. */
  private readonly newlinesBefore = [0];

  constructor(
    private readonly file: OpenFile,
    readonly newline: Buffer,
    private readonly signal: AbortSignal,
  ) {}

  private get isLf(): boolean {
    return this.newline.length === 1 && this.newline[0] === 10;
  }

  private endsIn(chunk: Buffer): number[] {
    const width = this.newline.length;
    const needle = width === 1 ? (this.newline[0] as number) : this.newline;
    const ends: number[] = [];
    for (let at = chunk.indexOf(needle); at !== -1; at = chunk.indexOf(needle, at + 1)) {
      if (at % width === 0) ends.push(at + width);
    }
    return ends;
  }

  /** The byte at which a line starts, or the file's size when there is no such line. */
  async seek(line: number): Promise<number> {
    if (line === 1) return 0;
    let index = this.newlinesBefore.findLastIndex((newlines) => newlines < line - 1);
    let newlines = this.newlinesBefore[index] ?? 0;
    for await (const chunk of this.file.chunks(this.signal, index * SCANNED_BYTES)) {
      const inChunk = this.isLf ? countNewlines(chunk) : this.endsIn(chunk).length;
      if (newlines + inChunk >= line - 1) return index * SCANNED_BYTES + (this.endsIn(chunk)[line - 2 - newlines] ?? 0);
      newlines += inChunk;
      this.newlinesBefore[++index] = newlines;
    }
    const last = this.file.read(this.file.size - this.newline.length, Buffer.alloc(this.newline.length));
    this.total = newlines + (last.equals(this.newline) ? 0 : 1);
    return this.file.size;
  }

  /** The byte after each line from `start` on. */
  async *lineEnds(start: number): AsyncGenerator<number> {
    let position = start;
    let last = start;
    for await (const chunk of this.file.chunks(this.signal, start)) {
      for (const end of this.endsIn(chunk)) {
        last = position + end;
        yield last;
      }
      position += chunk.length;
    }
    if (last < position) yield position;
  }
}

/** A word with 1 in each byte that is not a newline in the given one, and 0 in the others. */
const otherFlags = (word = 0): number =>
  (((((word & 0x7f7f7f7f) ^ 0x0a0a0a0a) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;

/** Looks at 32 bytes a step, which on ordinary lines beats a call of indexOf for each. */
function countNewlines(chunk: Buffer): number {
  const words = new Int32Array(chunk.buffer, chunk.byteOffset, (chunk.length >> 5) << 3);
  let total = words.byteLength;
  for (let at = 0; at < words.length; at += 8) {
    const first =
      otherFlags(words[at]) + otherFlags(words[at + 1]) + otherFlags(words[at + 2]) + otherFlags(words[at + 3]);
    const second =
      otherFlags(words[at + 4]) + otherFlags(words[at + 5]) + otherFlags(words[at + 6]) + otherFlags(words[at + 7]);
    total -= Math.imul(first + second, 0x01010101) >>> 24;
  }
  for (let at = words.byteLength; at < chunk.length; at++) if (chunk[at] === 10) total++;
  return total;
}
