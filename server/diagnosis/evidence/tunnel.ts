import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { request } from "@/server/core/http";
import type { Instance } from "@/server/db/types";

const TIMEOUT_MS = 5 * SECOND_MS;
const PLACEHOLDER = /\{(runner_id|vast_id)(?:\+(\d+))?\}/g;

/** Null while an id that the address needs is unknown. Only numbers that we gave out are filled in. */
export function statusAddress(
  template: string,
  instance: Pick<Instance, "runnerId" | "vastId">,
): string | null {
  const address = template.replace(PLACEHOLDER, (placeholder, name: string, offset = "0") => {
    const id = name === "runner_id" ? instance.runnerId : instance.vastId;
    return id === null ? placeholder : String(id + Number(offset));
  });
  return address.includes("{") ? null : address;
}

export async function statusByTunnel(
  ctx: Context,
  instance: Instance,
  template: string | null,
): Promise<string | null> {
  const address = template && statusAddress(template, instance);
  if (!address) return null;
  // The host controls the reply, so redirects are not followed.
  return request(ctx.fetch, address, { redirect: "error" }, TIMEOUT_MS).catch(() => null);
}
