import { minutesSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Action, Instance } from "@/server/db/types";
import { LISTING_LAG_MINUTES } from "@/server/instances/apply-listing";
import { markReady } from "@/server/instances/lifecycle";
import { changeInstance } from "@/server/instances/save";
import { isHalted, isUp, providerStatus } from "@/server/providers/status";
import { callOffStart } from "./execute/power";
import { amend, conclude } from "./ledger";

/** Ends, or sends again, an open action in the light of a good listing that began at `listedAt`. */
export async function settleAction(
  tx: Core,
  action: Action,
  instance: Instance,
  listedAt: Date,
): Promise<unknown> {
  if (instance.state === "gone") {
    return conclude(tx, action.id, "failed", instance.goneReason ?? "The instance is gone.", "instance_gone");
  }
  // A start whose replies are lost is tried again, and in the end cancelled, unless a listing shows that it worked.
  const hasStarted = action.kind === "start" && isUp(instance);
  if ((action.status !== "unconfirmed" && !hasStarted) || action.sentAt === null || action.sentAt > listedAt)
    return;
  const done = (): Promise<Action> => conclude(tx, action.id, "done", "vast.ai's instance list shows it.");
  const late = minutesSince(action.sentAt, listedAt) >= LISTING_LAG_MINUTES;

  switch (action.kind) {
    case "rent":
      if (instance.vastId === null) return;
      await amend(tx, action.id, { vastId: instance.vastId });
      return done();
    case "stop":
      if (isHalted(instance) && !providerStatus(instance).meantToRun) return done();
      return (
        late &&
        amend(tx, action.id, { status: "pending", dueAt: tx.clock.now(), outcome: "It is still running." })
      );
    case "start":
      if (!isHalted(instance)) return done();
      return (
        late &&
        callOffStart(tx, action, instance, "vast.ai accepted the start and did not make it.", "start_stalled")
      );
    default:
      if (action.code === "unclear" && showsNoRestart(instance))
        return late && takeAsLost(tx, action, instance);
      if (isUp(instance)) return done();
      return (
        late && conclude(tx, action.id, "failed", "It has not come back from the reboot.", "reboot_stalled")
      );
  }
}

/** An image that speaks the worker protocol registers as soon as it boots, which moves it on from `loading`. */
function showsNoRestart(instance: Instance): boolean {
  const { state, workerUuid, firstReadyAt } = instance;
  return state === "loading" && workerUuid !== null && firstReadyAt !== null && isUp(instance);
}

/** The machine never went down, so it would wait for ever to report a new start-up. */
async function takeAsLost(tx: Core, action: Action, instance: Instance): Promise<Action> {
  await changeInstance(tx, instance.id, markReady);
  return conclude(
    tx,
    action.id,
    "failed",
    "vast.ai gave no clear answer, and the machine has not restarted.",
    "unclear",
  );
}
