import { onTestFinished } from "vitest";
import { describeError } from "@/server/core/errors";
import { queueSource } from "@/server/demand/queues/source";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";

/** The source behind `QUEUE_URL`, closed when the test ends. A failed reading's message has all of its causes. */
export function openQueue(url: string, settings: object) {
  const source = queueSource(url, { fetch });
  onTestFinished(() => source.close());
  return (changes = {}, minutesLater = 0) =>
    source
      .read(new Date(Date.now() + minutesLater * 60_000), { ...DEFAULT_SETTINGS, ...settings, ...changes })
      .catch((error) => Promise.reject(new Error(describeError(error))));
}
