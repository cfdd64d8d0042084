import { z } from "zod";
import { lastLines, plainText } from "@/server/core/text";
import { ProviderError } from "../types";
import type { Transport } from "./transport";

const TAIL_LINES = 500;
const MAX_LOG_CHARACTERS = 256 * 1024;

/** The host uploads the log after we ask. vast.ai's own client waits this long for it. */
const POLLS = 30;
const POLL_PAUSE_MS = 300;

/** The end of the container's output, as plain text without secrets. */
export async function readLogs(transport: Transport, vastUrl: string, vastId: number): Promise<string> {
  // Plain HTTP is followed only when vast.ai itself is reached that way.
  const protocol = vastUrl.startsWith("http:") ? /^https?$/ : /^https$/;
  const { result_url } = await transport.call(
    {
      endpoint: "logs",
      method: "PUT",
      path: `/v0/instances/request_logs/${vastId}/`,
      body: { tail: String(TAIL_LINES) },
    },
    z.object({ result_url: z.url({ protocol }) }),
  );
  for (let poll = 0; poll < POLLS; poll++) {
    await transport.wait(POLL_PAUSE_MS);
    const { status, text } = await transport.download(new URL(result_url));
    if (status === 200) return transport.redact(plainText(lastLines(text, MAX_LOG_CHARACTERS)));
  }
  throw new ProviderError(
    "unclear",
    `The host did not upload its log within ${(POLLS * POLL_PAUSE_MS) / 1_000} s`,
  );
}
