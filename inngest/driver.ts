import { Inngest } from "inngest";
import { serve } from "inngest/edge";
import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { noteInngestCall } from "@/server/jobs/handover";
import { logFailure } from "@/server/jobs/loop";
import { QUEUES } from "@/server/jobs/queues";
import type { QueueName, RemoteDriver } from "@/server/jobs/work";
import { createFunctions, EVENTS } from "./functions";
import type { InngestOptions } from "./options";
import { OUTPUTS, type Output } from "./outputs";

const PATH = "/api/inngest";

/** The SDK has no timeout of its own, and hangs for as long as the server does. */
const REQUEST_TIMEOUT_MS = 3 * SECOND_MS;

export interface InngestDriver {
  /** Serves Inngest's calls, and checks their signatures. */
  handler(request: Request): Promise<Response>;
  remote: RemoteDriver;
}

export function createInngestDriver(ctx: Context, options: InngestOptions): InngestDriver {
  ctx.secrets.add(options.eventKey, options.signingKey);
  const client = createClient(ctx, options);
  const running = new Set<Promise<Output>>();
  const functions = createFunctions(client, (queue, id) => {
    const job = runJob(ctx, queue, id).finally(() => running.delete(job));
    running.add(job);
    return job;
  });
  const serveOrigin = options.serveOrigin ?? ctx.config.publicUrl;
  const served = { client, functions, serveOrigin, servePath: PATH };
  // The SDK registers only in answer to a PUT. This private handler accepts the unsigned PUT that we send.
  const registrar = serve({ ...served, enableUnauthedSync: true });

  return {
    handler: serve({ ...served, enableUnauthedSync: false }),
    remote: {
      async register() {
        const url = new URL(PATH, serveOrigin);
        const response = await registrar(new Request(url, { method: "PUT", headers: { host: url.host } }));
        if (!response.ok) throw new Error(((await response.json()) as { message: string }).message);
      },
      async send(queue, work) {
        // Every replica sends the same events, and Inngest drops repeats of an id. The id includes the due
        // time, so a retry gets a new one. Agent events have no id, as their due time can repeat and Inngest
        // debounces them.
        const events = work.map(({ id, lane, dueAt }) => ({
          id: queue === "agent" ? undefined : `${ctx.installation.tag}-${queue}-${id}-${dueAt.getTime()}`,
          name: EVENTS[queue],
          data: { id, lane },
        }));
        await client.send(events);
      },
      async idle() {
        await Promise.allSettled(running);
      },
    },
  };
}

function createClient(ctx: Context, { dev, baseUrl, eventKey, signingKey }: InngestOptions): Inngest {
  return new Inngest({
    // A sandbox started with the live keys must not register itself in the live app's place.
    id: ctx.config.mode === "live" ? "fleetwarden" : "fleetwarden-sandbox",
    isDev: dev,
    baseUrl,
    eventKey,
    signingKey,
    fetch: (input, init) => ctx.fetch(input, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
    // The SDK logs only at debug level. We report its failures ourselves, and unsigned calls are just noise.
    logger: ctx.log.child(
      { from: "inngest" },
      { level: ctx.log.isLevelEnabled("debug") ? "debug" : "silent" },
    ),
    // Each function is one step, so checkpoints are useless, and Inngest does not need our model usage.
    checkpointing: false,
    aiMetadata: false,
  });
}

async function runJob(ctx: Context, queue: QueueName, id: number): Promise<Output> {
  if (ctx.shutdown.aborted) return { status: "shutting_down" };
  try {
    await noteInngestCall(ctx);
    const made = await QUEUES[queue].run(ctx, id, "inngest");
    return await OUTPUTS[queue](ctx, typeof made === "number" ? made : id);
  } catch (error) {
    logFailure(ctx, queue, error);
    // Inngest stores an error and shows it in its dashboard, and the cause may quote a secret or a host.
    throw new Error(`The ${queue} job failed. The cause is in Fleetwarden's log.`);
  }
}
