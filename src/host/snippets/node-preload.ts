/**
 * Run before a Node snippet, so that it imports and requires as a file in the working folder would.
 * The older hook for imports starts a thread, which takes as long as Node's own start, so it is added only if needed.
 */
export const nodePreload = (code: string): string => `
const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const [snippet, standIn] = [__dirname, process.cwd()].map((folder) => join(folder, "snippet.js"));

if (process.argv[1] === snippet && require("node:worker_threads").isMainThread) {
  const parent = Object.assign(new Module(standIn), { filename: standIn, paths: Module._nodeModulePaths(process.cwd()) });
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = (request, from, ...rest) =>
    resolveFilename.call(Module, request, from?.filename === snippet ? parent : from, ...rest);
  // For a snippet that mixes require with import or a top-level await.
  globalThis.require = Module.createRequire(standIn);

  const urls = [snippet, standIn].map((path) => pathToFileURL(path).href);
  const hook = ([from, to]) => (specifier, context, next) =>
    next(specifier, context.parentURL === from ? { ...context, parentURL: to } : context);
  const source = "export const resolve = (" + hook + ")(" + JSON.stringify(urls) + ")";
  if (Module.registerHooks) Module.registerHooks({ resolve: hook(urls) });
  else if (${/\b(import|export)\b/.test(code)}) Module.register?.("data:text/javascript," + encodeURIComponent(source));
}
`;
