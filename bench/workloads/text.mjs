import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sourceText } from "../lib/inputs.mjs";
import { includes, program, size, workload } from "./workload.mjs";

const base64 = (text, alphabet = "base64") => Buffer.from(text).toString(alphabet);
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const same = (text) => text;

/** A tool that is sent `input(text)` as `key`, and whose answer holds the start of `output(text)`. */
const converting = (tool, key, input, output) => (bytes) => {
  const text = sourceText(bytes).trim();
  return workload(tool, size(bytes), { args: { [key]: input(text) }, check: includes(output(text).slice(0, 12)) });
};
const jwt = (text) => `${base64('{"alg":"none"}', "base64url")}.${base64(JSON.stringify({ text }), "base64url")}.`;

export const encodeBase64 = converting("encode_base64", "text", same, base64);
export const decodeBase64 = converting("decode_base64", "text", base64, same);
export const encodeUrl = converting("encode_url", "text", same, encodeURIComponent);
export const decodeUrl = converting("decode_url", "text", encodeURIComponent, same);
export const decodeJwt = converting("decode_jwt", "token", jwt, same);

export const think = (bytes) =>
  workload("think", size(bytes), { args: { thought: sourceText(bytes) }, check: (answer) => assert.ok(answer) });

export const hashFile = (bytes) =>
  workload("hash_compute", size(bytes), {
    needs: ["openssl"],
    runs: 9,
    prepare({ root }) {
      const content = Buffer.alloc(bytes, "toolhost");
      writeFileSync(join(root, "large"), content);
      return { hash: sha256(content) };
    },
    args: { path: "large" },
    bare: program("openssl", ["dgst", "-sha256", "large"]),
    check: (answer, { hash }) => assert.ok(answer.includes(hash)),
  });

export const guids = (count) =>
  workload("generate_guid", String(count), {
    args: { count },
    check: (answer) => assert.equal(new Set(answer.split("\n")).size, count),
  });

const afterCalls = (tool, check) => (count) =>
  workload(tool, `${count} calls`, {
    needsSession: true,
    async before(_, server) {
      for (let made = 0; made < count; made++) await server.call("generate_guid");
    },
    check,
  });

export const getUsage = afterCalls("get_usage", includes("generate_guid"));
export const resetUsage = afterCalls("reset_usage", (answer) => assert.match(answer, /reset|cleared|zero/i));
