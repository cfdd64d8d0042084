import type { Dialect } from "./types";
import { vastDialect } from "./vast/dialect";

/**
 * The dialect of the marketplace that we rent from. It is chosen here, and not handed in as the `Provider` is,
 * because pure rules and reports must understand a stored instance where there is no client.
 */
export const dialect: Dialect = vastDialect;
