import { request } from "@/server/core/http";
import { jsonOf } from "./parse";
import { replyReader } from "./reply";
import type { DemandSource, SourceDefinition, SourceTools } from "./types";

/** Any queue that can serve its counts as JSON (docs/custom-demand.md). */
export const http: SourceDefinition = {
  help: "An address that answers a GET with the queue's counts.",
  open: httpSource,
};

export function httpSource(url: string, tools: SourceTools): DemandSource {
  const readReply = replyReader();
  return {
    troubleshooting:
      'Make a GET of `DEMAND_URL` answer with JSON such as `{"pending": 0}` (docs/custom-demand.md).',
    cordonDelaySeconds: 0,
    async read(now, settings) {
      try {
        const body = await request(tools.fetch, url, { headers: { accept: "application/json" } });
        return readReply(jsonOf(body), settings.queue_names, now);
      } catch (cause) {
        throw new Error("DEMAND_URL could not be read", { cause });
      }
    },
    close: async () => {},
  };
}
