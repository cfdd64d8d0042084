import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import type { RouterOutputs } from "@/server/api/root";
import { counted } from "@/server/core/format";
import { plainText } from "@/server/core/text";
import { type Api, serverApi, withApi } from "./connect";
import type { CommonOptions } from "./options";
import { formatJson, print } from "./output";

export interface LogsOptions extends CommonOptions {
  follow?: boolean;
  since?: string;
  lines?: number;
  search?: string;
  source?: string;
}

type Line = RouterOutputs["instance"]["logs"]["lines"][number];
type Query = Pick<LogsOptions, "since" | "search" | "source"> & { limit?: number };

function formatLine({ at, source, text }: Line): string {
  return plainText(`${at.slice(0, 19)}Z [${source}] ${text}`).replaceAll("\n", " ");
}

export async function showLogs(vastId: number, options: LogsOptions): Promise<void> {
  const { since, search, source, lines: limit } = options;
  const query = { since, search, source, limit };
  const format = options.json ? (line: Line): string => formatJson(line, 0) : formatLine;
  if (options.follow) return follow(await serverApi(options), vastId, query, format);
  return withApi({ ...options, needsData: true }, async (api) => {
    const logs = await api.trpc.instance.logs.query({ vast_id: vastId, ...query });
    const { lines, matches } = logs;
    if (options.json || lines.length > 0) print(options, logs, lines.map(formatLine).join("\n"));
    if (matches === 0) console.error(`No such lines are stored for instance ${vastId}.`);
    if (matches > lines.length)
      console.error(`These are the last of ${counted(matches, "line")}: see --lines.`);
  });
}

async function follow(api: Api, vastId: number, query: Query, format: (line: Line) => string): Promise<void> {
  const given = Object.entries({ ...query, follow: true }).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const reply = await api.fetch(`/api/instances/${vastId}/logs?${search}`);
  if (!reply.ok) throw new Error(((await reply.json()) as Error).message);

  // A reader that has seen enough, such as `grep -m 1`, closes the pipe.
  process.stdout.once("error", () => process.exit());
  const lost = new Error(`The server at ${api.serverUrl} stopped sending the log.`);
  try {
    for await (const text of createInterface({ input: Readable.fromWeb(reply.body as ReadableStream) })) {
      if (text.trim()) console.log(format(JSON.parse(text)));
    }
    const { instance } = await api.trpc.instance.detail.query({ vast_id: vastId });
    if (instance.state === "gone") return console.error(`Instance ${vastId} is gone.`);
  } catch (error) {
    lost.cause = error;
  }
  throw lost;
}
