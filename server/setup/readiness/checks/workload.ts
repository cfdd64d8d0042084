import { readChosen } from "@/server/settings/read";
import { settingWarnings } from "@/server/settings/warnings";
import type { Check } from "../check";

export const workload: Check = {
  title: "Workload",
  async run({ ctx, settings }) {
    if (settings.queue_kind !== null && (await readChosen(ctx)).workload === undefined) {
      return {
        status: "warn",
        message: `The queue is \`${settings.queue_kind}\`, but the defaults are Curio's: large machines, on which diagnosis looks for Curio's programs.`,
        fix: "Set `workload` to `generic` in Settings, or to `curio` if that is what you run.",
      };
    }
    const warnings = Object.values(settingWarnings(settings));
    if (warnings.length > 0)
      return { status: "warn", message: warnings.join(" "), fix: "Change one of these values in Settings." };
    return {
      status: "pass",
      message: `Settings that you have not set have the defaults of \`${settings.workload}\`.`,
    };
  },
};
