import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import type { Core } from "@/server/db/core";
import { isStarting } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { changeInstance } from "@/server/instances/save";
import { banHost } from "@/server/market/bans";
import { decide } from "../gate";
import { clearToSend } from "../judge-again";
import { amend, argsOf, conclude } from "../ledger";
import type { InstanceRequest } from "../types";
import { unsentOf } from "../unsent";
import { attempt, ifStillOpen, retryLater } from "./retry";

const MAX_ATTEMPTS = 5;
const BUSY_HOST_BAN_HOURS = 0.5;

/** Refusals that say nothing about the host. */
const OF_THE_ACCOUNT = ["key_refused", "rate_limited", "insufficient_credit"];

type PowerKind = "stop" | "start" | "reboot";

/** Stops, starts or reboots. The listing, not the reply, then shows whether it happened. */
export async function executePower(
  ctx: Context,
  action: Action,
  instance: Instance,
  vastId: number,
): Promise<void> {
  const kind = action.kind as PowerKind;
  const error = await attempt(ctx.provider[kind](vastId, () => clearToSend(ctx, action)));

  // A reboot that may have happened is not repeated: a second one would undo the first's progress.
  if (!error || (kind === "reboot" && error.code === "unclear")) {
    return ifStillOpen(ctx, action, (tx) =>
      amend(tx, action.id, {
        status: "unconfirmed",
        sentAt: tx.clock.now(),
        dueAt: null,
        code: error?.code ?? null,
        outcome: null,
      }),
    );
  }
  // vast.ai has refused the reboot, so it counts as unsent, and the machine's record can still be put back.
  if (kind === "reboot" && action.unsent)
    await ifStillOpen(ctx, action, (tx) => amend(tx, action.id, { unsent: action.unsent ?? undefined }));

  const passing =
    ["rate_limited", "unclear", "key_refused"].includes(error.code) && action.attempts < MAX_ATTEMPTS;
  // A machine that we fail to stop goes on billing, so a stop is never given up.
  if (passing || (kind === "stop" && error.code !== "no_such_instance"))
    return retryLater(ctx, action, error);

  await ifStillOpen(ctx, action, async (tx) => {
    if (kind === "start") return callOffStart(tx, action, instance, error.message, error.code);
    await conclude(tx, action.id, "failed", error.message, error.code);
    if (kind === "reboot") await changeInstance(tx, instance.id, (current) => notRebooted(current, action));
  });
}

/** The machine never went down, so it would never report a new start-up. The try still counts as its one reboot. */
function notRebooted(instance: Instance, action: Action): Instance {
  if (!isStarting(instance)) return instance;
  return { ...instance, ...unsentOf(action)?.undo, rebootedAt: instance.rebootedAt };
}

/** vast.ai queues a start that it cannot make, perhaps for ever. A stop cancels it, so the planner can rent instead. */
export async function callOffStart(
  tx: Core,
  action: Action,
  instance: Instance,
  why: string,
  code: string,
): Promise<void> {
  await conclude(tx, action.id, "failed", why, code);
  if (code === "no_such_instance") return;
  if (instance.hostId !== null && !OF_THE_ACCOUNT.includes(code)) {
    await banHost(tx, {
      hostId: instance.hostId,
      reason: `It could not start again. ${why}`,
      actor: "planner",
      hours: BUSY_HOST_BAN_HOURS,
    });
  }
  await decide(tx, {
    request: { kind: "stop", instanceId: instance.id, cause: argsOf<InstanceRequest>(action).cause },
    asker: { actor: action.actor as Actor, reason: `Cancels the queued start. ${why}` },
    mandate: { kind: "follow_up", parentId: action.id },
  });
  tx.signals.nudge("reconcile");
}
