import memoizeOne from "memoize-one";
import { request } from "@/server/core/http";
import { jsonOf, parseValue } from "./parse";
import { type ReplyReader, replyReader } from "./reply";
import { replySchema } from "./reply-schema";
import type { DemandSource, SourceDefinition, SourceTools } from "./types";

/** Any queue that can serve its counts as JSON (docs/custom-demand.md). */
export const http: SourceDefinition = {
  help: "An address that answers a GET with the queue's counts.",
  open: httpSource,
};

export function httpSource(url: string, tools: SourceTools): DemandSource {
  const readers = new Map<string | undefined, ReplyReader>();
  const fetchReply = memoizeOne(async (_round: object) => {
    const body = await request(tools.fetch, url, { headers: { accept: "application/json" } });
    return parseValue(jsonOf(body), replySchema);
  });
  return {
    troubleshooting:
      'Make a GET of `DEMAND_URL` answer with JSON such as `{"pending": 0}` (docs/custom-demand.md).',
    cordonDelaySeconds: 0,
    async read(now, settings, share) {
      const readReply = readers.get(share?.pool) ?? replyReader();
      readers.set(share?.pool, readReply);
      try {
        return readReply(await fetchReply(share?.round ?? {}), settings.queue_names, now, share?.except);
      } catch (cause) {
        throw new Error("DEMAND_URL could not be read", { cause });
      }
    },
    close: async () => {},
  };
}
