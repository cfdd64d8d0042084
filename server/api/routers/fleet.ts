import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import { stopAll } from "@/server/actions/stop-all";
import type { InstanceRequest } from "@/server/actions/types";
import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { plainText } from "@/server/core/text";
import { adoptInstance } from "@/server/instances/adopt";
import { instanceByVastId } from "@/server/instances/lookup";
import { pinWorker } from "@/server/instances/matching";
import { billingReport, billingSchema } from "@/server/reports/billing";
import { fleetReport, fleetSchema, pastInstances } from "@/server/reports/fleet";
import { inExistingPool, narrowed, poolChoice, poolFilter } from "@/server/reports/scope";
import { answerSchema, remark, remarkSchema, replyWith } from "../answer";
import { type Meta, readProcedure, router, writeProcedure } from "../trpc";

const instance = z.object({ vast_id: z.number().int() });

const request = instance.extend({
  reason: remarkSchema,
  force: z.boolean().nullish().describe("Needs no diagnosis, and does not wait for the jobs in hand"),
});

function accepted(kind: InstanceRequest["kind"], summary: string): Meta {
  return { rest: { method: "POST", path: `/api/instances/{vast_id}/${kind}`, summary, status: 202 } };
}

const requestProcedure = writeProcedure.input(request).output(answerSchema);

type Resolver = (call: {
  ctx: { ctx: Context; actor: Actor };
  input: z.infer<typeof request>;
}) => Promise<z.infer<typeof answerSchema>>;

function ask(kind: InstanceRequest["kind"]): Resolver {
  return async ({ ctx: { ctx, actor }, input }) => {
    const { id } = await instanceByVastId(ctx, input.vast_id);
    const asker = { actor, reason: remark(input.reason) ?? "Asked for by hand." };
    return replyWith(await requestAction(ctx, { kind, instanceId: id, force: input.force ?? false }, asker));
  };
}

const NEEDS_DIAGNOSIS = "428 without a fresh diagnosis, unless forced";

export const fleetRouter = router({
  list: readProcedure
    .meta({
      rest: { method: "GET", path: "/api/fleet", summary: "The instances, and what they cost an hour" },
    })
    .input(poolFilter.prefault({}))
    .output(fleetSchema)
    .query(async ({ ctx: { ctx }, input }) => fleetReport(await narrowed(ctx, input))),

  past: readProcedure
    .input(poolFilter.prefault({}))
    .query(async ({ ctx: { ctx }, input }) => pastInstances(await narrowed(ctx, input))),

  billing: readProcedure
    .meta({ rest: { method: "GET", path: "/api/fleet/billing", summary: "What may still bill" } })
    .input(poolFilter.prefault({}))
    .output(billingSchema)
    .query(async ({ ctx: { ctx }, input }) => billingReport(await narrowed(ctx, input))),

  stopAll: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/fleet/stop-all",
        summary: "Pause, and destroy everything of ours; `/api/fleet/billing` shows how far it has come",
        status: 202,
      },
    })
    .input(
      z
        .strictObject({
          drain: z.boolean().nullish().describe("Waits up to 45 minutes for the jobs in hand"),
        })
        .prefault({}),
    )
    .output(billingSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      await stopAll(ctx, actor, input.drain ?? false);
      return billingReport(ctx);
    }),

  stop: requestProcedure
    .meta(accepted("stop", `Stop an instance and keep its disk; ${NEEDS_DIAGNOSIS}`))
    .mutation(ask("stop")),
  start: requestProcedure.meta(accepted("start", "Start a stopped instance")).mutation(ask("start")),
  reboot: requestProcedure
    .meta(accepted("reboot", `Reboot an instance; ${NEEDS_DIAGNOSIS}`))
    .mutation(ask("reboot")),
  destroy: requestProcedure
    .meta(accepted("destroy", `Destroy an instance; ${NEEDS_DIAGNOSIS}`))
    .mutation(ask("destroy")),
  drain: requestProcedure.meta(accepted("drain", "Keep new jobs from an instance")).mutation(ask("drain")),
  undrain: requestProcedure
    .meta(accepted("undrain", "Put a draining instance back to work"))
    .mutation(ask("undrain")),

  adopt: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/instances/{vast_id}/adopt",
        summary: "Manage an instance as it stands",
      },
    })
    .input(instance.extend(poolChoice.shape))
    .output(z.object({ ssh_key_error: z.string().nullable().describe("It is adopted all the same") }))
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      const { sshKeyError } = await adoptInstance(await inExistingPool(ctx, input), input.vast_id, actor);
      return { ssh_key_error: sshKeyError };
    }),

  match: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/instances/{vast_id}/match",
        summary: "Match an instance to a worker by hand",
      },
    })
    .input(
      instance.extend({
        worker_id: z.string().min(1).max(500).nullable().describe("Null matches by name again"),
      }),
    )
    .output(z.object({ worker_id: z.string().nullable() }))
    .mutation(async ({ ctx: { ctx }, input }) => {
      const pinned = await pinWorker(ctx, input.vast_id, input.worker_id && plainText(input.worker_id));
      return { worker_id: pinned.pinnedWorkerId };
    }),
});
