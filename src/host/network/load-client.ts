import { lazily } from "../../lazily.ts";
import { ownTurn } from "../pace.ts";

// undici loads all of these. Reading `Headers` makes Node load its own fetch.
const PARTS = [() => import("node:http2"), () => globalThis.Headers, () => import("undici")];

/** Loads the HTTP client a part at a time, since in one piece it holds up other calls for some 40 ms. */
export const loadHttpClient = lazily(async () => {
  for (const load of PARTS) {
    await load();
    await ownTurn();
  }
});
