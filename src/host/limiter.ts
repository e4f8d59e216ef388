/** Runs at most `most` tasks at a time, in order of arrival. A task whose signal aborts leaves the queue at once. */
export function limiter(most: number) {
  const waiting = new Set<() => void>();
  let busy = 0;

  const turn = (signal?: AbortSignal) =>
    new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted();
      const leave = () => waiting.delete(enter) && reject(signal?.reason);
      const enter = () => {
        waiting.delete(enter);
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      signal?.addEventListener("abort", leave);
      waiting.add(enter);
    });

  return async <T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> => {
    if (busy < most) busy++;
    else await turn(signal);
    try {
      return await task();
    } finally {
      const [next] = waiting;
      if (next) next();
      else busy--;
    }
  };
}
