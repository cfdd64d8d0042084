import type { Situation } from "./situation";

/** From renting a machine to the end of the work that it was rented for. */
export function spellMinutes({ policy, experience }: Pick<Situation, "policy" | "experience">): number {
  return Math.max(policy.waitTargetMinutes, 2 * experience.startupMinutes);
}

/** How long before it arrives the average job has been known. */
export function noticeMinutes({ memory: { tally } }: Pick<Situation, "memory">): number {
  return tally.noticeJobMinutes / Math.max(1, tally.jobs);
}

/** How much of a start-up the notice covers. */
export function headStartMinutes(situation: Pick<Situation, "memory" | "experience">): number {
  return Math.min(noticeMinutes(situation), situation.experience.startupMinutes);
}
