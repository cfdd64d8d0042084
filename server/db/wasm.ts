import { setFlagsFromString } from "node:v8";

/** This is about a hundred times V8's default, so only the most used functions are optimised. */
const TIERING_BUDGET = 200_000_000;

/**
 * V8 optimises most of PostgreSQL in the seconds after it starts, which takes a core and hundreds of megabytes,
 * and makes our short queries no quicker. Call this before the first PGlite is made.
 */
export function optimiseWasmSparingly(): void {
  setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET}`);
}
