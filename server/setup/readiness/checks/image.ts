import { loginFor, registryOf } from "@/server/instances/image-registry";
import { VARIABLES_FIX, variableWarnings } from "@/server/instances/variables";
import type { Check } from "../check";

export const image: Check = {
  title: "Worker image",
  async run({ ctx: { config }, settings }) {
    const { worker_image, worker_onstart, worker_command } = settings;
    if (worker_image === null) {
      return {
        status: "fail",
        message: "No image is set, so nothing can be rented.",
        fix: "Set `worker_image` in Settings to the Docker image of your worker.",
      };
    }
    if (worker_command === null && !worker_onstart?.trim()) {
      return {
        status: "warn",
        message: `vast.ai does not run the entrypoint of \`${worker_image}\`, and no command is set in its place.`,
        fix: "Set `worker_command` in Settings to the command that runs your worker, or start it from `worker_onstart`.",
      };
    }
    if (worker_command !== null && /[^&\\]&$/.test(worker_command)) {
      return {
        status: "warn",
        message: "`worker_command` ends in `&`, so the supervisor would take the worker for crashed.",
        fix: "Remove the `&`: the command must stay in the foreground.",
      };
    }
    const warnings = variableWarnings(config, settings);
    if (warnings.length > 0)
      return { status: "warn", message: warnings.slice(0, 5).join(" "), fix: VARIABLES_FIX };
    if (config.registryLogin && !loginFor(worker_image, config.registryLogin)) {
      return {
        status: "warn",
        message: `The login is for \`${config.registryLogin.registry}\`, so it is not sent with \`${worker_image}\`.`,
        fix: `If the image is private, set \`FLEETWARDEN_REGISTRY\` to \`${registryOf(worker_image)}\`.`,
      };
    }
    const tag = /[:@]([^/]+)$/.exec(worker_image)?.[1] ?? "latest";
    if (tag === "latest") {
      return {
        status: "warn",
        message: `\`${worker_image}\` can change under a running fleet, with no rollout to catch a bad build.`,
        fix: "Give `worker_image` a version tag or a digest.",
      };
    }
    return {
      status: "pass",
      message: `Rentals will run \`${worker_image}\`. The trial shows whether it starts.`,
    };
  },
};
