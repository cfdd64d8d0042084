import { HttpStatusError, request } from "@/server/core/http";
import { plainText, truncate } from "@/server/core/text";
import type { CurioStorage, FailingUrl } from "@/server/workloads/curio/storage";
import type { SourceNotice } from "../types";
import { type Catalog, STORAGE_TABLES } from "./catalog";
import type { Query } from "./connection";

const MAX_URLS = 1_000;

/** A tick waits for these calls, so they are few and short. They are made only while a ping has failed. */
const PROBES = { atMost: 64, timeoutMs: 3_000 };

export interface StorageRows {
  urls: string[];
  failing: Omit<FailingUrl, "answers">[];
}

const URLS = "(SELECT storage_id, unnest(string_to_array(urls, ',')) AS url FROM storage_path) listed";

/** Null when the role may not read the tables. */
export async function readStorage(query: Query, catalog: Catalog): Promise<StorageRows | null> {
  if (!STORAGE_TABLES.every((table) => catalog.has(table))) return null;
  const urls = await query<{ url: string }>(
    `SELECT DISTINCT left(url, 300) AS url FROM ${URLS} ORDER BY 1 LIMIT ${MAX_URLS}`,
  );
  // This is Curio's own test for a failing URL. Curio sets `last_dead` only at the first failure after a good ping.
  const failing = await query<StorageRows["failing"][number]>(
    `SELECT left(url, 300) AS url, (extract(epoch FROM min(last_dead)) * 1000)::float8 AS "sinceMs",
       left(coalesce(max(last_dead_reason), ''), 1000) AS reason
     FROM sector_path_url_liveness JOIN ${URLS} USING (storage_id, url)
     WHERE last_dead > coalesce(last_live, '1970-01-01') GROUP BY 1 ORDER BY 2, 1 LIMIT ${PROBES.atMost}`,
  );
  return {
    urls: urls.map(({ url }) => plainText(url)),
    failing: failing.map(({ url, sinceMs, reason }) => ({
      url: plainText(url),
      sinceMs,
      reason: truncate(plainText(reason).trim(), 200),
    })),
  };
}

export async function probeStorage(rows: StorageRows, fetcher: typeof fetch): Promise<CurioStorage> {
  const failing = rows.failing.map(async (each) => ({ ...each, answers: await answers(each.url, fetcher) }));
  return { urls: rows.urls, failing: await Promise.all(failing) };
}

/**
 * Whether the storage node responds. We hold no key, so even a refusal counts. We choose the path, since any rental can
 * write the URL.
 */
async function answers(url: string, fetcher: typeof fetch): Promise<boolean> {
  try {
    const address = `${new URL(url).origin}/remote/stat/fleetwarden`;
    await request(fetcher, address, { redirect: "manual" }, PROBES.timeoutMs);
    return true;
  } catch (error) {
    return error instanceof HttpStatusError && error.status < 502;
  }
}

export function storageGrantNotices(catalog: Catalog, schema: string): SourceNotice[] {
  const tables = STORAGE_TABLES.filter((table) => catalog.forbidden.includes(table));
  if (tables.length === 0) return [];
  const named = tables.map((table) => `${schema}.${table}`).join(", ");
  return [
    {
      code: "storage_unwatched",
      status: "warn",
      message:
        "Curio's storage is not watched, so rentals that cannot reach a path could make Curio forget it.",
      fix: `Run \`GRANT SELECT ON ${named} TO ${catalog.role};\``,
    },
  ];
}
