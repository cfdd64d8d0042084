import { z } from "zod";
import type { Context } from "@/server/context";
import { describeError } from "@/server/core/errors";
import { definePoolFact } from "@/server/db/facts";
import { timeSchema } from "@/server/reports/wire";
import { readSettings } from "@/server/settings/read";
import type { Check, Result, Subject } from "./check";
import { alerts } from "./checks/alerts";
import { demand } from "./checks/demand";
import { image } from "./checks/image";
import { model } from "./checks/model";
import { offers } from "./checks/offers";
import { rehearsal, term } from "./checks/rehearsal";
import { ssh } from "./checks/ssh";
import { tunnels } from "./checks/tunnels";
import { vast } from "./checks/vast";
import { worker } from "./checks/worker";
import { workload } from "./checks/workload";

const CHECKS = { vast, demand, workload, offers, image, ssh, tunnels, worker, model, alerts };
const REHEARSAL_CHECKS = { rehearsal, demand, term, model, alerts };

export const checkupSchema = z.object({
  ok: z.boolean().describe("No check failed"),
  mode: z.enum(["sandbox", "live"]),
  rehearsal: z.boolean().default(false),
  checked_at: timeSchema,
  checks: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      status: z.enum(["pass", "warn", "fail", "skip"]),
      message: z.string(),
      fix: z.string().nullable(),
    }),
  ),
});

export type Checkup = z.infer<typeof checkupSchema>;

export const checkupFact = definePoolFact("checkup", checkupSchema.nullable(), null);

/** Tests all that a rental depends on, rents nothing, and keeps the results for the console. */
export async function runChecks(ctx: Context, workerListener: Subject["workerListener"]): Promise<Checkup> {
  const subject = { ctx, settings: await readSettings(ctx), workerListener };
  const clean = (text: string): string => ctx.secrets.clean(text, 1_500);
  const checks = await Promise.all(
    Object.entries(ctx.config.rehearsal ? REHEARSAL_CHECKS : CHECKS).map(async ([id, check]) => {
      const { status, message, fix } = await attempt(check, subject);
      return { id, title: check.title, status, message: clean(message), fix: fix ? clean(fix) : null };
    }),
  );
  const ok = checks.every(({ status }) => status !== "fail");
  const checkup = {
    ok,
    mode: ctx.config.mode,
    rehearsal: ctx.config.rehearsal,
    checked_at: ctx.clock.now().toISOString(),
    checks,
  };
  await checkupFact.write(ctx, checkup);
  ctx.signals.changed();
  return checkup;
}

/** An error in one check must not hide the results of the others. */
async function attempt(check: Check, subject: Subject): Promise<Result> {
  try {
    return await check.run(subject);
  } catch (error) {
    subject.ctx.log.error({ err: error, check: check.title }, "a check could not finish");
    return {
      status: "fail",
      message: describeError(error),
      fix: "Run the checks again. The log has the details.",
    };
  }
}
