import type { Context } from "@/server/context";
import { msSince, SECOND_MS } from "@/server/core/clock";

/** Proxies and clients give up on a reply that stays silent. A space is sent, which JSON allows before a value. */
const MAX_SILENCE_MS = 15 * SECOND_MS;

/** Streams batches of values as one JSON value to a line. */
export function jsonLines({ clock }: Pick<Context, "clock">, batches: AsyncIterable<unknown[]>): Response {
  const iterator = batches[Symbol.asyncIterator]();
  let sentAt = new Date(0);
  const text = new ReadableStream<string>({
    async pull(stream) {
      for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
        if (next.value.length === 0 && msSince(sentAt, clock.now()) < MAX_SILENCE_MS) continue;
        sentAt = clock.now();
        return stream.enqueue(next.value.map((value) => `${JSON.stringify(value)}\n`).join("") || " ");
      }
      stream.close();
    },
    cancel: () => void iterator.return?.(),
  });
  const headers = {
    "content-type": "application/x-ndjson",
    // Compression and nginx would both hold the lines back.
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  };
  return new Response(text.pipeThrough(new TextEncoderStream()), { headers });
}
