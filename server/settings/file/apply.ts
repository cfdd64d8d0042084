import { createHash } from "node:crypto";
import { z } from "zod";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { NOT_GONE } from "@/server/db/instance-state";
import { invalid } from "../parse";
import { readChoices } from "../read";
import { changeSettings, previewChanges } from "../update";
import { changesFor } from "./changes";
import { describeFault, parseContent } from "./content";
import { differenceSchema, differences } from "./diff";
import { warningsFor } from "./warnings";

export const outcomeSchema = z.object({
  applied: z.boolean(),
  changes: z.array(differenceSchema),
  kept: z.array(z.string()).describe("What the file leaves out, and stays as it is"),
  warnings: z
    .array(z.string())
    .describe("What will happen to rented machines, and values that will be at odds"),
  digest: z.string().describe("Names these changes, for `expect`"),
});

export type Outcome = z.infer<typeof outcomeSchema>;

export interface ApplyOptions {
  dryRun?: boolean;
  /** The digest of a dry run. If the changes are no longer those, nothing is applied. */
  expect?: string;
}

/** Makes the settings match a file's content, whole or not at all. */
export async function applyContent(
  core: Core,
  file: Record<string, unknown>,
  actor: Actor,
  { dryRun = false, expect }: ApplyOptions = {},
): Promise<Outcome> {
  const { content, faults } = parseContent(file);
  if (faults.length > 0) throw invalid(faults.map(describeFault).join("; "));
  return withFleetLock(core, async (tx) => {
    const { changes: requests, kept } = changesFor(await readChoices(tx), content);
    const { before, after } = await previewChanges(tx, requests);
    const changes = differences(before, after);
    const digest = createHash("sha256").update(JSON.stringify(changes)).digest("base64url");
    if (expect !== undefined && expect !== digest) {
      const message = "Someone has changed the settings since that diff was made, so nothing was applied.";
      throw new Problem(409, "settings_changed", `${message} Try again.`);
    }
    const machines = await tx.db.instance.findMany({ where: { managed: true, state: NOT_GONE } });
    if (!dryRun) await changeSettings(tx, requests, actor);
    return { applied: !dryRun, changes, kept, warnings: warningsFor(before, after, machines), digest };
  });
}
