import { narrowed, poolChoice } from "@/server/reports/scope";
import { questionSchema, sourceWithHistory, whatIf, whatIfBasis } from "@/server/reports/what-if";
import { readProcedure, router } from "../trpc";

export const whatIfRouter = router({
  basis: readProcedure.input(poolChoice.prefault({})).query(async ({ ctx: api, input }) => {
    const ctx = await narrowed(api.ctx, input);
    const { policy, rentalType, machine } = await whatIfBasis(ctx);
    return {
      has_queue_history: (await sourceWithHistory(ctx)) !== null,
      current: {
        wait_target_minutes: policy.waitTargetMinutes,
        min_instances: policy.minInstances,
        max_instances: policy.maxInstances,
        max_dollars_per_hour: policy.maxDollarsPerHour,
        max_idle_minutes: policy.maxIdleMinutes,
        rental_type: rentalType,
        outbid_hours: Number(machine.outbidHours.toPrecision(3)),
        demand_percent: 100,
      },
      machine: {
        jobs_per_hour: machine.jobsPerHour,
        startup_minutes: machine.startupMinutes,
        dollars_per_hour: machine.dollarsPerHour,
        download_dollars: machine.downloadDollars,
        floor_share: machine.floorShare,
      },
    };
  }),

  replay: readProcedure
    .input(questionSchema)
    .query(async ({ ctx: { ctx, simulator }, input, signal }) =>
      whatIf(await narrowed(ctx, input), input, (replays) => simulator(replays, signal)),
    ),
});
