import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { counted, dollars, duration } from "@/server/core/format";
import { ProviderError } from "@/server/providers/types";
import type { Check, Result } from "../check";

/** The credit should last this long at the hourly cap, or it could run out before any work is done. */
const MIN_HOURS_AT_CAP = 2;

const MAX_ATTEMPTS = 4;

const ADD_CREDIT = "Add credit on vast.ai's billing page. At zero, vast.ai stops every instance.";

export const vast: Check = {
  title: "vast.ai key and credit",
  async run({ ctx, settings }) {
    if (ctx.config.mode === "sandbox") {
      return {
        status: "warn",
        message: "This is the sandbox, so every check here is of a simulated service.",
        fix: "Set `VAST_API_KEY` and a demand source in `.env`, and restart. Live mode starts by asking before it spends.",
      };
    }
    try {
      const credit = await patiently(ctx, () => ctx.provider.creditDollars());
      const listed = counted((await patiently(ctx, () => ctx.provider.list())).length, "instance");
      const message = `The key works. The account has ${dollars(credit)} of credit and ${listed}.`;
      if (credit <= 0) return { status: "fail", message, fix: ADD_CREDIT };

      const hours = credit / settings.max_dollars_per_hour;
      if (hours >= MIN_HOURS_AT_CAP) return { status: "pass", message };
      const lasts = `At \`max_dollars_per_hour\` the credit lasts ${duration(hours * 60)}.`;
      return { status: "warn", message: `${message} ${lasts}`, fix: ADD_CREDIT };
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      return refused(error);
    }
  },
};

/** Retries after a 429, which only means that something else on the account is calling vast.ai too. */
async function patiently<T>(ctx: Context, call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof ProviderError) || error.code !== "rate_limited" || attempt === MAX_ATTEMPTS)
        throw error;
      await ctx.clock.sleep(attempt * SECOND_MS, ctx.shutdown);
    }
  }
}

function refused({ code, message }: ProviderError): Result {
  if (code === "rate_limited") {
    return {
      status: "warn",
      message,
      fix: "Slow down whatever else calls vast.ai with this key, and try again.",
    };
  }
  const fix =
    code === "key_refused"
      ? "Create a key on vast.ai's Keys page (a scoped one needs `misc`, `user_read`, `instance_read`, `instance_write` and `billing_read`), set it as `VAST_API_KEY`, and restart."
      : "Check that this machine can reach vast.ai and that `VAST_URL`, if set, is an origin without `/api`. Then try again.";
  return { status: "fail", message, fix };
}
