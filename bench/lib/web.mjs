import { once } from "node:events";
import { createServer } from "node:http";
import { seeded, word } from "./inputs.mjs";

export const LANDMARK = "reticulating";

/** A manual's page: a long menu, a script, and sections of prose, links, code and tables. */
function page(bytes) {
  const random = seeded();
  const times = (count, make) => Array.from({ length: count }, make).join("");
  const phrase = (count) => times(count, () => `${word(random)} `).trim();
  const link = () => `<a class="reference" href="/docs/${word(random)}/${random(1000)}">${phrase(2)}</a>`;
  const menu = `<nav><ul>${times(bytes / 600, () => `<li class="item">${link()}</li>`)}</ul></nav>`;
  const script = `<script>${times(bytes / 150, () => `window.${word(random)}=${random(1e6)};`)}</script>`;
  const paragraph = () => `<p>${phrase(25)}, ${link()} and <code>${word(random)}</code> ${phrase(15)}.</p>`;
  const codeLine = () => `<span class="k">const</span> <span class="n">${word(random)}</span> = ${random(100)};\n`;
  const row = () => `<tr>${times(3, () => `<td>${phrase(2)}</td>`)}</tr>`;
  let html = `<!doctype html><html><head><title>Manual</title>${script}</head><body>${menu}<main>`;
  html += `<h1>Manual</h1><p>This page is about ${LANDMARK} splines, ${phrase(20)}.</p>`;
  while (html.length < bytes) {
    html += `<section><h2>${phrase(3)}</h2>${times(4, paragraph)}<pre><code>${times(6, codeLine)}</code></pre>`;
    html += `<table><tr><th>Name</th><th>Type</th><th>Use</th></tr>${times(4, row)}</table></section>`;
  }
  return `${html}</main><footer>${times(20, link)}</footer></body></html>`;
}

/** Answers on loopback, or on a `socket`, until the job ends. `reply` gives HTML as a string, or else JSON. */
export async function serve(reply, defer, socket) {
  const server = createServer(async (request, response) => {
    const body = await reply(request);
    const isPage = typeof body === "string";
    response.setHeader("content-type", isPage ? "text/html; charset=utf-8" : "application/json");
    response.end(isPage ? body : JSON.stringify(body));
  });
  await once(socket ? server.listen(socket) : server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export function servePage(bytes, defer) {
  const html = page(bytes);
  return serve(() => html, defer);
}
