import { sendTestAlert } from "@/server/alerts/health";
import { CHANNELS, configuredChannels } from "@/server/alerts/send";
import { isLoopback } from "@/server/core/loopback";
import type { Check } from "../check";

export const alerts: Check = {
  title: "Alerts",
  async run({ ctx }) {
    if (configuredChannels(ctx).length === 0) {
      const variables = Object.values(CHANNELS).map(({ variable }) => `\`${variable}\``);
      return {
        status: "warn",
        message: "No channel is set, so alerts show only in the console.",
        fix: `Set at least one of ${variables.join(", ")}, and restart.`,
      };
    }
    const results = (await sendTestAlert(ctx)).map(({ channel, error }) => ({ ...CHANNELS[channel], error }));
    const failed = results.filter(({ error }) => error !== null);
    if (failed.length > 0) {
      return {
        status: "fail",
        message: failed
          .map(({ label, error }) => `${label} did not take a test message: ${error}.`)
          .join(" "),
        fix: `Correct ${failed.map(({ variable }) => `\`${variable}\``).join(" and ")}, and restart.`,
      };
    }
    const message = `A test message was taken by ${results.map(({ label }) => label).join(", ")}.`;
    if (!isLoopback(new URL(ctx.config.publicUrl).hostname)) return { status: "pass", message };
    return {
      status: "warn",
      message: `${message} Its link opens only on this machine.`,
      fix: "Set `FLEETWARDEN_PUBLIC_URL` to the console's address behind your proxy or VPN.",
    };
  },
};
