import * as fs from "node:fs";
import { crc32, deflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { peakMemoryMb } from "../support/memory.ts";
import { linuxTest } from "../support/requires.ts";
import { start } from "../support/server.ts";

const numbered = (count, ending = "\n") =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}${ending}`).join("");

function png(width, height) {
  const chunk = (type, data) => {
    const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    framed.writeUInt32BE(data.length);
    framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
    return framed;
  };
  const header = Buffer.from([0, 0, width >> 8, width & 255, 0, 0, height >> 8, height & 255, 8, 0, 0, 0, 0]);
  const pixels = deflateSync(Buffer.alloc((width + 1) * height));
  const signature = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
  return Buffer.concat([signature, chunk("IHDR", header), chunk("IDAT", pixels), chunk("IEND", Buffer.alloc(0))]);
}

test("offset and limit page through small and large files alike", async () => {
  const wide = Buffer.from(`\ufeff${numbered(300_000, "\r\n")}`, "utf16le");
  const server = await start({
    files: { small: numbered(10), large: numbered(300_000), open: numbered(300_000).trim(), wide },
  });
  for (const [path, total] of [
    ["small", 10],
    ["large", 300_000],
    ["open", 300_000],
    ["wide", 300_000],
  ]) {
    expect(await server.ok("read_file", { path, limit: 1 })).toMatch(/^1\tline 1\n\[.*offset 2\]$/);
    expect(await server.ok("read_file", { path, offset: total / 2, limit: 1 })).toMatch(
      `${total / 2}\tline ${total / 2}\n[`,
    );
    expect(await server.ok("read_file", { path, offset: -2 })).toBe(
      `${total - 1}\tline ${total - 1}\n${total}\tline ${total}`,
    );
    expect(await server.fails("read_file", { path, offset: total + 1 })).toContain(`${total} lines`);
  }
});

test("lines deep in a large file are counted right, whatever bytes lie beside the newlines", async () => {
  // Ê and ⊊ hold the newline's own byte with the high bit set.
  const lines = Array.from({ length: 200_000 }, (_, index) => `${"Ê⊊\v\t".slice(0, index % 5)}${index + 1}`);
  const server = await start({ files: { log: lines.join("\n") } });
  for (const offset of fc.sample(fc.integer({ min: 1, max: lines.length }), { seed: 1 })) {
    const [first] = (await server.ok("read_file", { path: "log", offset, limit: 1 })).split("\n");
    expect(first).toBe(`${offset}\t${lines[offset - 1]}`);
  }
});

test("following the notes reads a long file whole, each page within the bound", async () => {
  const content = `${"😀".repeat(50)}\n`.repeat(700);
  const server = await start({ files: { f: content } });
  let lines = 0;
  for (let offset = 1; offset; ) {
    const text = await server.ok("read_file", { path: "f", offset });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(30_000);
    lines += text.match(/^\d+\t/gm).length;
    offset = Number(/offset (\d+)\]$/.exec(text)?.[1]);
  }
  expect(lines).toBe(700);
});

test("a long line is cut between characters", async () => {
  const server = await start({
    files: { small: `x${"😀".repeat(3000)}\nnext`, large: `x${"😀".repeat(900_000)}\nnext` },
  });
  for (const path of ["small", "large"]) {
    expect(await server.ok("read_file", { path })).toBe(
      `1\tx${"😀".repeat(999)}… [line cut]\n2\tnext\n[grep shows any part of a cut line]`,
    );
  }
});

linuxTest("the end of a 500 MB log is read in flat memory", async () => {
  const server = await start();
  const block = Buffer.from(`${"x".repeat(99)}\n`.repeat(100_000));
  for (let index = 0; index < 50; index++) fs.appendFileSync(server.path("log"), block);
  fs.appendFileSync(server.path("log"), "last\n");
  expect(await server.ok("read_file", { path: "log", offset: -1 })).toBe("5000001\tlast");
  expect(peakMemoryMb(server.pid)).toBeLessThan(150);
});

test("a file is judged by its bytes", async () => {
  const files = {
    "x.png": "text",
    "image.txt": png(3, 2),
    "big.png": png(9000, 1),
    blob: Buffer.from([0, 1, 2]),
    none: "",
  };
  const server = await start({ files });
  expect(await server.ok("read_file", { path: "x.png" })).toBe("1\ttext");
  const { content } = await server.call("read_file", { path: "image.txt" });
  expect(content[1]).toEqual({ type: "image", mimeType: "image/png", data: png(3, 2).toString("base64") });
  expect(await server.fails("read_file", { path: "big.png" })).toContain("9000×1 pixels, too large");
  expect(await server.fails("read_file", { path: "blob" })).toContain("binary");
  expect(await server.ok("read_file", { path: "none" })).toContain("empty");
});

test("read_files shares the bound, and one failure spoils no other file", async () => {
  const server = await start({ files: { long: numbered(9000), short: "tiny", other: numbered(9000) } });
  const text = await server.ok("read_files", { paths: ["long", "missing", "short", "other"] });
  expect(text).toMatch(
    /go on with offset \d{3,}\]\n==> missing <==\nmissing does not exist.*\n==> short <==\n1\ttiny\n==> other/,
  );
  expect(text).not.toContain("omitted");
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(30_000);
});

test("list_directory names ignored folders without entering them", async () => {
  const files = { ".gitignore": "build/\n", "build/out/x": "", "src/build/y": "", "src/a.ts": "12345", z: "" };
  const server = await start({ files });
  expect(await server.ok("list_directory", { depth: 3 })).toBe(
    "build/ (ignored)\nsrc/\nsrc/a.ts\nsrc/build/ (ignored)\nz\n[1 hidden entry; set show_hidden]",
  );
  expect(await server.ok("list_directory", { path: "build", depth: 2 })).toBe("out/\nout/x");
  expect(await server.ok("list_directory", { show_hidden: true })).toBe(".gitignore\nbuild/\nsrc/\nz");
  expect(await server.ok("list_directory", { path: "src/a.ts" })).toMatch(/^\d{3}\t5 B\t20.*\tsrc\/a.ts$/);
});

test("a listing that is too long loses its deepest part, and says so", async () => {
  const server = await start({ files: { "a/big/0": "", "z/file": "" } });
  for (let name = 1; name <= 10_000; name++) fs.writeFileSync(server.path(`a/big/${name}`), "");
  expect(await server.ok("list_directory", { depth: 99 })).toMatch(
    /^a\/\na\/big\/ \(not entered\)\nz\/\nz\/file\n\[Cut short/,
  );
  expect(await server.ok("list_directory", { path: "a/big" })).toMatch(/\[Cut short.*\]$/);
});

test("start_line and end_line give just those lines", async () => {
  const server = await start({ files: { f: "a\nb\nc\nd\n" } });
  expect(await server.ok("read_file", { path: "f", start_line: 0, end_line: 1 })).toMatch(/^1\ta\n\[3 more/);
  expect(await server.fails("read_file", { path: "f", start_line: 3, end_line: 2 })).toContain("end_line");
});
