import { isUtf8 } from "node:buffer";
import { ToolError } from "../../errors.ts";

/** Either alphabet of RFC 4648, padded or not, on any number of lines. `Buffer.from` alone skips what is wrong. */
export function parseBase64(text: string, subject = "The text"): Buffer {
  const invalid = (cause: string) => new ToolError(`${subject} is not Base64: ${cause}.`);
  const stray = /[^\w+/=\s-]/u.exec(text);
  if (stray) throw invalid(`it has ${JSON.stringify(stray[0])} at character ${stray.index + 1}`);
  const padded = text.replace(/\s+/g, "");
  const digits = padded.replace(/==?$/, "");
  if (digits.includes("=")) throw invalid('"=" may stand only at the end, at most twice');
  if (/[+/]/.test(digits) && /[_-]/.test(digits)) throw invalid("it mixes + or / with the URL-safe - or _");
  const bytes = Buffer.from(digits, "base64");
  const isWhole = bytes.toString("base64url") === digits.replaceAll("+", "-").replaceAll("/", "_");
  if (!isWhole || (padded !== digits && padded.length % 4 !== 0)) {
    throw invalid("its end is cut short or wrongly padded. Check that all of it was copied");
  }
  return bytes;
}

/** Whether the bytes are UTF-8 with no control characters but those of ordinary text. */
export const isText = (bytes: Buffer): boolean =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it looks for them.
  isUtf8(bytes) && !/[\0-\x06\x0e-\x1a\x1c-\x1f]/.test(bytes.toString("latin1"));
