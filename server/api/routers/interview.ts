import { z } from "zod";
import { withDefaults } from "@/server/settings/defaults";
import { readPools } from "@/server/settings/pools";
import { readChosen } from "@/server/settings/read";
import { updateSettings } from "@/server/settings/update";
import { judgeBudget, judgeWait, lookAtMarket } from "@/server/setup/interview/market";
import { QUEUE_KINDS, QUEUES, questionsFor, settingsFrom } from "@/server/setup/interview/questions";
import { demand } from "@/server/setup/readiness/checks/demand";
import { image } from "@/server/setup/readiness/checks/image";
import { readProcedure, router, writeProcedure } from "../trpc";

const answered = z.object({ kind: z.enum(QUEUE_KINDS), answers: z.record(z.string(), z.string()) });

/** The questions of `fleetwarden init`, for the Go live page. */
export const interviewRouter = router({
  /** The kinds of queue that fit the demand source. Null once there is an image, and so nothing to ask. */
  queues: readProcedure.query(async ({ ctx: { ctx } }) => {
    if ((await readPools(ctx)).some(({ settings }) => settings.worker_image)) return null;
    const { shared } = ctx.config.queueSources;
    return QUEUE_KINDS.filter((kind) => shared === null || QUEUES[kind].variable === shared).map((kind) => ({
      kind,
      ...QUEUES[kind],
      has_address: shared !== null,
      questions: questionsFor(kind).map(([key, { label, help, suggested }]) => ({
        key,
        label,
        help,
        suggested,
      })),
    }));
  }),

  /** Tests the answers, and stores nothing. */
  test: writeProcedure.input(answered).mutation(async ({ ctx: { ctx }, input }) => {
    const settings = withDefaults({ ...(await readChosen(ctx)), ...settingsFrom(input.kind, input.answers) });
    const subject = { ctx, settings, workerListener: null };
    const [queue, { result, offers }] = await Promise.all([demand.run(subject), lookAtMarket(ctx, settings)]);
    const results = {
      Queue: queue,
      Image: await image.run(subject),
      Offers: result,
      Wait: judgeWait(settings),
      ...(offers[0] && { Budget: judgeBudget(settings, offers[0]) }),
    };
    const clean = (text: string): string => ctx.secrets.clean(text, 1_500);
    const checks = Object.entries(results).map(([title, { status, message, fix }]) => ({
      id: title,
      title,
      status,
      message: clean(message),
      fix: fix ? clean(fix) : null,
    }));
    return { checks, offers };
  }),

  save: writeProcedure.input(answered).mutation(async ({ ctx: { ctx, actor }, input }) => {
    await updateSettings(ctx, settingsFrom(input.kind, input.answers), actor);
  }),
});
