import { z } from "zod";
import { type BeforeSend, type Provider, ProviderError } from "../types";
import { readCharges, readCredit } from "./billing";
import { createInstance, listInstances, showInstance, unlessGone } from "./instances";
import { readLogs } from "./logs";
import type { Endpoint } from "./pace";
import { search } from "./search";
import { type Call, Transport, type VastOptions } from "./transport";

/** A 200 alone confirms nothing: a proxy can send one too. */
const confirmation = z.object({ success: z.literal(true) });

export function createVastClient(options: VastOptions): Provider {
  const transport = new Transport(options);

  async function change(
    endpoint: Endpoint,
    method: Call["method"],
    path: string,
    body: object,
    beforeSend?: BeforeSend,
  ): Promise<void> {
    await transport.call(
      { endpoint, method, path: `/v0/instances/${path}/`, body, beforeSend },
      confirmation,
    );
  }

  return {
    search: (query) => search(transport, query),
    create: (request, beforeSend) => createInstance(transport, request, beforeSend),
    list: () => listInstances(transport),
    show: (vastId) => showInstance(transport, vastId),
    stop: (vastId, beforeSend) => change("state", "PUT", `${vastId}`, { state: "stopped" }, beforeSend),
    start: (vastId, beforeSend) => change("state", "PUT", `${vastId}`, { state: "running" }, beforeSend),
    reboot: (vastId, beforeSend) => change("reboot", "PUT", `reboot/${vastId}`, {}, beforeSend),
    async destroy(vastId, beforeSend) {
      await unlessGone(change("destroy", "DELETE", `${vastId}`, {}, beforeSend));
    },
    async attachSshKey(vastId, publicKey) {
      try {
        await change("ssh_key", "POST", `${vastId}/ssh`, { ssh_key: publicKey });
      } catch (error) {
        // Attaching a key twice is reported as a failure, although the key is where we want it.
        if (!(error instanceof ProviderError && /already associated/i.test(error.message))) throw error;
      }
    },
    logs: (vastId) => readLogs(transport, options.url, vastId),
    creditDollars: () => readCredit(transport),
    charges: (from, to) => readCharges(transport, from, to),
  };
}
