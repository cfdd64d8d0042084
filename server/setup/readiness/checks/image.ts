import type { Check } from "../check";

export const image: Check = {
  title: "Worker image",
  async run({ settings: { worker_image, worker_onstart } }) {
    if (worker_image === null) {
      return {
        status: "fail",
        message: "No image is set, so nothing can be rented.",
        fix: "Set `worker_image` in Settings to the Docker image of your worker.",
      };
    }
    if (!worker_onstart?.trim()) {
      return {
        status: "warn",
        message: `vast.ai does not run the entrypoint of \`${worker_image}\`, and no command is set in its place.`,
        fix: "Set `worker_onstart` in Settings to the command that starts your worker.",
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
