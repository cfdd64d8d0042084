import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { MINUTE_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Action, Instance } from "@/server/db/types";
import { rentPauseFact } from "@/server/health/brakes";
import { createRequest, type LaunchSettings, launchedWith } from "@/server/instances/launch";
import { markGone } from "@/server/instances/lifecycle";
import { stampOf } from "@/server/instances/outdated";
import { changeInstance } from "@/server/instances/save";
import { banHost } from "@/server/market/bans";
import { launchToSend } from "@/server/pools/rollout";
import { ProviderError } from "@/server/providers/types";
import type { Launch } from "@/server/settings/launch";
import { readSettings } from "@/server/settings/read";
import { petition } from "../gate";
import { NotSent, rentalPassesAgain } from "../judge-again";
import { amend, argsOf, conclude, ledgerText } from "../ledger";
import type { RentRequest } from "../types";
import { attempt, ifStillOpen, retryLater } from "./retry";

const TAKEN_OFFER_BAN_HOURS = 0.5;
const MAX_OFFERS_TRIED = 3;
const MAX_PAUSE_MINUTES = 15;

/** Makes the create call. It is never repeated if it may have worked, so no machine is rented twice. */
export async function executeRent(ctx: Context, action: Action, instance: Instance): Promise<void> {
  // Calls to vast.ai are seconds apart. Check before queueing, so that a rental that is called off delays no other.
  if (!(await withFleetLock(ctx, (tx) => rentalPassesAgain(tx, action.id)))) return;

  const settings = { ...(await readSettings(ctx)), ...(await launchToSend(ctx, instance)) };
  const request = createRequest(ctx, { ...instance, image: settings.worker_image }, settings);
  let vastId: number;
  try {
    vastId = await ctx.provider.create(request, async () => {
      if (!(await markSent(ctx, action.id, instance.id, settings))) throw new NotSent();
    });
  } catch (error) {
    if (error instanceof ProviderError) return handleRefusal(ctx, action, instance, error);
    throw error;
  }

  await withFleetLock(ctx, async (tx) => {
    // A listing may already have stored this id, on this row or on a duplicate with the same label.
    const known = (await tx.db.instance.count({ where: { vastId } })) > 0;
    await changeInstance(tx, instance.id, (current) => ({
      ...current,
      vastId: current.vastId ?? (known ? null : vastId),
    }));
    await amend(tx, action.id, {
      status: "done",
      vastId,
      code: null,
      outcome: `vast.ai created instance ${vastId}.`,
    });
    await rentPauseFact.write(tx, null);
  });
  const error = await attempt(ctx.provider.attachSshKey(vastId, ctx.ssh.publicKey));
  if (error)
    ctx.log.warn(
      { vastId, error: error.message },
      "the SSH key was not attached; a diagnosis will try again",
    );
}

/** Judges the rental a last time and marks it as sent. After this it cannot be called off. */
function markSent(
  core: Core,
  actionId: number,
  instanceId: number,
  settings: LaunchSettings & Launch,
): Promise<boolean> {
  return withFleetLock(core, async (tx) => {
    if (!(await rentalPassesAgain(tx, actionId))) return false;

    await changeInstance(tx, instanceId, (current, now) => ({
      ...current,
      ...launchedWith(settings),
      ...stampOf(tx.installation, settings),
      createSentAt: now,
      bootedAt: now,
      billedUntil: now,
    }));
    await amend(tx, actionId, { status: "unconfirmed", sentAt: tx.clock.now(), dueAt: null });
    return true;
  });
}

async function handleRefusal(
  ctx: Context,
  action: Action,
  instance: Instance,
  error: ProviderError,
): Promise<void> {
  if (error.code === "unclear") {
    return ifStillOpen(ctx, action, (tx) =>
      amend(tx, action.id, { code: error.code, outcome: ledgerText(tx, error.message) }),
    );
  }
  let failed = false;
  await ifStillOpen(ctx, action, async (tx) => {
    const current = await tx.db.instance.findUniqueOrThrow({ where: { id: instance.id } });
    // Whatever the reply said, a listing has found the label; reconcile will settle the action.
    if (current.state !== "unconfirmed") return;
    if (error.code === "rate_limited") {
      await changeInstance(tx, instance.id, (unsent) => ({
        ...unsent,
        createSentAt: null,
        missingSince: null,
      }));
      return retryLater(tx, action, error);
    }
    failed = true;
    await changeInstance(tx, instance.id, (refused, now) =>
      markGone(refused, ledgerText(tx, error.message), now),
    );
    await conclude(tx, action.id, "failed", error.message, error.code);
    await learnFrom(tx, instance, error);
  });
  if (failed && error.code === "offer_unavailable") await tryAnotherOffer(ctx, action);
}

async function learnFrom(tx: Core, { hostId }: Instance, error: ProviderError): Promise<void> {
  const mayBeTheOffer = error.code === "offer_unavailable" || error.code === "rejected";
  if (mayBeTheOffer && hostId !== null) {
    await banHost(tx, {
      hostId,
      reason: `Its offer could not be rented. ${error.message}`,
      actor: "planner",
      hours: TAKEN_OFFER_BAN_HOURS,
    });
  }
  if (error.code === "offer_unavailable") return;

  const refusals = ((await rentPauseFact.read(tx))?.refusals ?? 0) + 1;
  // A single refusal may concern only that offer, so the pause starts short and doubles with each refusal.
  const minutes = Math.min(MAX_PAUSE_MINUTES, 2 ** refusals / 16);
  const message = ledgerText(tx, error.message);
  await rentPauseFact.write(tx, {
    refusals,
    untilMs: tx.clock.now().getTime() + minutes * MINUTE_MS,
    message,
  });
}

/** Tries the next offer when one is taken, so that whoever wanted the machine need not ask or approve again. */
async function tryAnotherOffer(ctx: Context, failed: Action): Promise<void> {
  const approved = failed.parentId !== null;
  // The planner sees the free slot and asks again by itself, so a retry from here could make two rentals of one.
  if (failed.actor === "planner" && !approved) return ctx.signals.nudge("reconcile");

  const request = argsOf<RentRequest>(failed);
  const tries = (request.tries ?? 1) + 1;
  if (request.offerId !== undefined || tries > MAX_OFFERS_TRIED) return;
  await petition(ctx, {
    request: { ...request, tries },
    asker: { actor: failed.actor as Actor, reason: failed.reason, author: failed.author ?? undefined },
    mandate: approved ? { kind: "approval", parentId: failed.parentId } : null,
  });
}
