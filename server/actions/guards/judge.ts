import type { Case, Guard, Objection } from "../case";
import { autonomy } from "./autonomy";
import { boundedSteering } from "./bounded-steering";
import { commonCause } from "./common-cause";
import { neverShrink } from "./never-shrink";
import { noGuesses } from "./no-guesses";
import { notBanned } from "./not-banned";
import { onlyOurs } from "./only-ours";
import { pause } from "./pause";
import { possible } from "./possible";
import { storageAtRisk } from "./storage-at-risk";
import { unknownIsNotZero } from "./unknown-is-not-zero";
import { withinCaps } from "./within-caps";

/** When several guards object in the same way, the first in this list gives the reason. */
const GUARDS: readonly Guard[] = [
  onlyOurs,
  possible,
  notBanned,
  noGuesses,
  pause,
  unknownIsNotZero,
  storageAtRisk,
  neverShrink,
  withinCaps,
  commonCause,
  boundedSteering,
  autonomy,
];

/** The gravest objection, or null. Nobody is asked to approve what another guard would refuse. */
export function judge(subject: Case): Objection | null {
  const objections = GUARDS.flatMap((guard) => guard(subject) ?? []);
  const first = (to: Objection["to"]): Objection | undefined => objections.find((each) => each.to === to);
  return first("refuse") ?? first("observe") ?? first("ask") ?? null;
}
