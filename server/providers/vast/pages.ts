import { z } from "zod";
import { listOf } from "@/server/core/bounded";
import { SECOND_MS } from "@/server/core/clock";
import { ProviderError } from "../types";
import type { Call, Transport } from "./transport";

interface Page {
  next_token?: string | null;
}

/** Twice what the largest fleet that the settings allow would fill. */
const MAX_PAGES = 800;

/** These hold even where the size of page that was asked for is ignored. */
const MAX_ROWS_PER_PAGE = 10_000;
const MAX_ROWS = 80_000;

export const pageToken = z.string().max(10_000).nullish();

export function pageRows<T>(row: z.ZodType<T>): z.ZodType<T[]> {
  return listOf(row, MAX_ROWS_PER_PAGE);
}

/** A 429 part way through would waste the pages already read, so a later page is asked for again. */
const MAX_TRIES_PER_PAGE = 3;
const RETRY_PAUSE_MS = 2 * SECOND_MS;

/** Reads every page of a listing or throws, because a partial listing would make the other instances look gone. */
export async function readAllPages<T extends Page>(
  transport: Transport,
  call: Call,
  schema: z.ZodType<T>,
  rowsOn: (page: T) => number,
): Promise<T[]> {
  const pages = [await transport.call(call, schema)];
  const tokens = new Set<string>();
  for (let token = pages[0]?.next_token; token; token = pages.at(-1)?.next_token) {
    const rows = pages.reduce((sum, page) => sum + rowsOn(page), 0);
    if (tokens.has(token) || pages.length === MAX_PAGES || rows >= MAX_ROWS) {
      throw new ProviderError("unclear", `vast.ai's listing had not ended after ${pages.length} pages`);
    }
    tokens.add(token);
    pages.push(
      await readLaterPage(transport, { ...call, query: { ...call.query, after_token: token } }, schema),
    );
  }
  return pages;
}

async function readLaterPage<T>(transport: Transport, call: Call, schema: z.ZodType<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await transport.call(call, schema);
    } catch (error) {
      if (!(error instanceof ProviderError) || error.code !== "rate_limited") throw error;
      if (tries === MAX_TRIES_PER_PAGE) throw error;
      await transport.wait(RETRY_PAUSE_MS);
    }
  }
}
