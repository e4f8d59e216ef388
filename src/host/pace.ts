import { setImmediate } from "node:timers/promises";

const TURN_MS = 4;

/**
 * Synchronous I/O is several times faster than its asynchronous form. A long loop of it awaits the
 * returned function each round, which lets other calls run now and then, and notices cancellation.
 */
export function pacer(signal?: AbortSignal): () => Promise<void> | undefined {
  let turnStart = performance.now();
  return () => {
    if (performance.now() - turnStart < TURN_MS) return undefined;
    return setImmediate().then(() => {
      signal?.throwIfAborted();
      turnStart = performance.now();
    });
  };
}

/** `map` for a list that may be long. */
export async function pacedMap<T, U>(items: readonly T[], convert: (item: T) => U): Promise<U[]> {
  const pace = pacer();
  const converted: U[] = [];
  for (const item of items) if (converted.push(convert(item)) % 128 === 0) await pace();
  return converted;
}

let lastTurn = Promise.resolve();

/** Gives each of several busy loops a turn of the event loop to itself, so that their work does not add up. */
export function ownTurn(): Promise<void> {
  lastTurn = lastTurn.then(() => setImmediate());
  return lastTurn;
}
