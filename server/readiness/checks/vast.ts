import { counted, dollars, duration } from "@/server/core/format";
import { VastError } from "@/server/vast/types";
import type { Check, Result } from "../check";

/** Less than this, and the credit could run out before the first machines had done any work. */
const MIN_HOURS_AT_CAP = 2;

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
      const credit = await ctx.vast.creditDollars();
      const listed = counted((await ctx.vast.list()).length, "instance");
      const message = `The key works. The account has ${dollars(credit)} of credit and ${listed}.`;
      if (credit <= 0) return { status: "fail", message, fix: ADD_CREDIT };

      const hours = credit / settings.max_dollars_per_hour;
      if (hours >= MIN_HOURS_AT_CAP) return { status: "pass", message };
      const lasts = `At \`max_dollars_per_hour\` the credit lasts ${duration(hours * 60)}.`;
      return { status: "warn", message: `${message} ${lasts}`, fix: ADD_CREDIT };
    } catch (error) {
      if (!(error instanceof VastError)) throw error;
      return refused(error);
    }
  },
};

function refused({ code, message }: VastError): Result {
  const fix =
    code === "key_refused"
      ? "Create a key on vast.ai's Keys page that may read the account and manage instances, set it as `VAST_API_KEY`, and restart."
      : "Check that this machine can reach vast.ai and that `VAST_URL`, if set, is an origin without `/api`. Then try again.";
  return { status: "fail", message, fix };
}
