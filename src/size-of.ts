/** Roughly the characters or bytes in a value, without serialising it. */
export function sizeOf(value: unknown): number {
  if (value instanceof Uint8Array) return value.length;
  if (typeof value !== "object" || value === null) return String(value ?? "").length;
  let total = 0;
  for (const key in value) total += key.length + sizeOf(value[key as never]);
  return total;
}
