// The other end of launcher.mjs.
import { spawn } from "node:child_process";

process.on("message", ({ id, program, args, input, options }) => {
  const began = performance.now();
  const child = spawn(program, args, { stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"], ...options });
  const [output, errors] = [[], []];
  child.stdout.on("data", (chunk) => output.push(chunk));
  child.stderr.on("data", (chunk) => errors.push(chunk));
  child.stdin?.on("error", () => {}).end(input);
  child.on("error", (error) => errors.push(Buffer.from(error.message)));
  child.on("close", (code) => {
    const printed = { output: Buffer.concat(output).toString(), errors: Buffer.concat(errors).toString() };
    process.send({ id, code, ...printed, ms: performance.now() - began });
  });
});
