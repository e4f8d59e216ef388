// Imported before the first schema is made, the SDK's included.
import * as z from "zod";

// Compiling a parser for each schema costs 6 ms at the start, and gains nothing measurable on messages this small.
z.config({ jitless: true });
