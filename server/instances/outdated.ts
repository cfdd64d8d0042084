import { createHmac } from "node:crypto";
import type { Installation, Instance } from "@/server/db/types";
import { type Launch, spellLaunch } from "@/server/settings/launch";

/** What a rental's record keeps of its launch. */
export type Stamp = Pick<Instance, "image" | "launchDigest">;

/** The digest is keyed with the installation's secret, so that nobody can test guesses at a password against it. */
export function stampOf({ secret }: Pick<Installation, "secret">, launch: Launch): Stamp {
  const digest = createHmac("sha256", secret).update(`launch:${spellLaunch(launch)}`);
  return { image: launch.worker_image, launchDigest: digest.digest("base64url") };
}

/** A machine that was adopted, or rented before digests were kept, is compared by its image alone. */
export function hasStamp(instance: Stamp, stamp: Stamp): boolean {
  if (instance.launchDigest === null) return instance.image === stamp.image;
  return instance.launchDigest === stamp.launchDigest;
}

/** Whether a machine of ours was launched with other settings than its pool has now. */
export function isOutdated(instance: Instance, wanted: Stamp): boolean {
  return (
    instance.managed && instance.state !== "gone" && wanted.image !== null && !hasStamp(instance, wanted)
  );
}
