import { type Core, inPool } from "@/server/db/core";
import { readPools } from "@/server/settings/pools";
import { type Checkup, checkupFact } from "./run";
import { latestTrial, type Trial } from "./trial";

/** What the operator should know before letting Fleetwarden act by itself, which it then does in every pool. */
export async function cautions(core: Core): Promise<string[]> {
  const pools = (await readPools(core)).filter(({ deleting }) => !deleting);
  const renting = pools.filter(({ settings }) => settings.worker_image !== null);
  if (renting.length === 0) return ["Nothing is rented until worker_image is set."];

  const found: string[] = [];
  for (const { name, settings } of renting) {
    const own = inPool(core, name);
    const doubts = [
      ofChecks(await checkupFact.read(own)),
      ofTrial(await latestTrial(own), settings.worker_image),
    ];
    for (const doubt of doubts) if (doubt) found.push(pools.length > 1 ? `Pool ${name}: ${doubt}` : doubt);
  }
  return found;
}

function ofChecks(checkup: Checkup | null): string | null {
  if (!checkup) return "The checks have not been run.";
  const failed = checkup.checks.filter(({ status }) => status === "fail").map(({ title }) => title);
  if (failed.length === 0) return null;
  return `${failed.length === 1 ? "This check" : "These checks"} failed: ${failed.join(", ")}.`;
}

function ofTrial(trial: Trial | null, image: string | null): string | null {
  if (trial?.outcome !== "passed") return "No trial rental has passed yet.";
  return trial.image === image ? null : `The trial ran ${trial.image}, and worker_image is now ${image}.`;
}
