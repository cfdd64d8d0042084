import { z } from "zod";
import { describeError } from "@/server/core/errors";
import type { ModeOptions } from "./options";

/** A server that is starting holds requests until it is ready. */
const ANSWER_MS = 60_000;

const healthSchema = z.object({ mode: z.enum(["sandbox", "live"]), rehearsal: z.boolean().optional() });

/** Sends a request, and throws a plain message unless Fleetwarden itself answers and takes the token. */
export async function sendToServer(request: Request): Promise<Response> {
  const server = new URL(request.url).origin;
  const reply = await fetch(request, { redirect: "manual" }).catch((error: unknown) => {
    throw new Error(`Cannot reach Fleetwarden at ${server}: ${describeError(error)}`);
  });
  if (!reply.ok && !reply.headers.get("content-type")?.includes("json")) {
    const onward = reply.headers.get("location");
    throw new Error(`${server} answered ${reply.status}${onward ? `, and points to ${onward}` : ""}.`);
  }
  if (reply.status === 401) throw new Error(`The server at ${server} refused FLEETWARDEN_TOKEN.`);
  return reply;
}

/** Throws unless Fleetwarden answers there, in the mode that a flag names: `--sandbox` must never reach a live fleet. */
export async function checkRemote(url: string, { sandbox, rehearse }: ModeOptions): Promise<void> {
  const reply = await sendToServer(
    new Request(`${url}/api/health`, { signal: AbortSignal.timeout(ANSWER_MS) }),
  );
  const body = await reply.json().catch(() => null);
  const health = healthSchema.safeParse(body).data;
  if (!health) {
    const refusal = z.object({ code: z.string(), message: z.string() }).safeParse(body).data;
    throw new Error(refusal?.message ?? `What answers at ${url} (FLEETWARDEN_URL) is not Fleetwarden.`);
  }
  const mode = health.rehearsal ? "rehearsal" : health.mode;
  const wanted = sandbox ? "sandbox" : rehearse ? "rehearsal" : mode;
  if (mode !== wanted) throw new Error(`The server at ${url} (FLEETWARDEN_URL) is not a ${wanted}.`);
}
