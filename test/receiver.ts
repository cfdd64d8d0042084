import { onTestFinished } from "vitest";
import { listenAndRecord } from "./recorder";

/** A recording server that closes with the Vitest test. */
export async function startReceiver(...answer: Parameters<typeof listenAndRecord>) {
  const receiver = await listenAndRecord(...answer);
  onTestFinished(receiver.close);
  return receiver;
}
