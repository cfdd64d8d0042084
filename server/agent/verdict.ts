import type { ActionStatus } from "@/server/db/types";
import type { Deeds } from "@/server/tools/tool";

/** What the model says of its own run. */
export interface Claim {
  action: boolean;
  stateChanged: boolean;
}

export const NO_DEEDS: Readonly<Deeds> = { askedGate: false, sentAlert: false, keptMemory: false };

/** What our own records show that the run did. */
export interface Facts extends Deeds {
  /** The status of each ledger row that the run asked for. */
  ledger: ActionStatus[];
  failed: boolean;
  answeredMessage: boolean;
}

export interface SettledVerdict {
  action: boolean;
  /** Null when the model did not say and the ledger cannot tell. */
  stateChanged: boolean | null;
  kept: boolean;
}

/** Requests that changed nothing, or not yet. */
const WITHOUT_EFFECT: ActionStatus[] = ["refused", "observed", "awaiting_approval", "rejected", "expired"];

const VERDICT_TAG = /<\s?verdict\s?>/i;

/** A key and its value, with any quotes, escapes or Markdown emphasis around them. */
const PAIR =
  /\b(action|state_changed|meaningful_state_change)[\\"'“”`*\s]{0,8}[:=][\\"'“”`*\s]{0,20}(true|false)\b/gi;

/** Keys further apart than this belong to different thoughts. */
const MAX_GAP_CHARACTERS = 400;

/**
 * Finds the last verdict that gives both values, even if badly formatted. One in verdict tags is preferred.
 */
export function parseVerdict(text: string): Claim | null {
  const tagged = text
    .split(VERDICT_TAG)
    .slice(1)
    .map((part) => part.split(/<\s?\/\s?verdict/i, 1)[0] ?? "");
  return tagged.flatMap(claimsIn).at(-1) ?? claimsIn(text).at(-1) ?? null;
}

/** True if a reply holds any word besides its verdict, with or without the tags. */
export function saysAnything(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text.replace(PAIR, "").replace(/verdict|```\w*/gi, ""));
}

function claimsIn(text: string): Claim[] {
  const claims: Claim[] = [];
  let open: { isAction: boolean; value: boolean; index: number } | null = null;
  for (const { 1: key = "", 2: word = "", index } of text.matchAll(PAIR)) {
    const pair = { isAction: key.toLowerCase() === "action", value: word.toLowerCase() === "true", index };
    if (open && open.isAction !== pair.isAction && index - open.index <= MAX_GAP_CHARACTERS) {
      const [action, state] = pair.isAction ? [pair, open] : [open, pair];
      claims.push({ action: action.value, stateChanged: state.value });
      open = null;
    } else {
      open = pair;
    }
  }
  return claims;
}

/**
 * Checks the model's verdict against the ledger, which wins where they differ. A run leaves the context only
 * if both show that it did nothing.
 */
export function settleVerdict(claim: Claim | null, facts: Facts): SettledVerdict {
  const requested = facts.ledger.some((status) => status !== "refused");
  const tookEffect = facts.ledger.some((status) => !WITHOUT_EFFECT.includes(status));
  const claimsIdle = claim !== null && !claim.action && !claim.stateChanged;
  const wasIdle =
    facts.ledger.length === 0 &&
    !facts.askedGate &&
    !facts.sentAlert &&
    !facts.failed &&
    !facts.answeredMessage;
  return {
    action: requested || facts.sentAlert || (facts.keptMemory && claim?.action !== false),
    stateChanged: tookEffect || (claim?.stateChanged ?? null),
    kept: !(claimsIdle && wasIdle),
  };
}
