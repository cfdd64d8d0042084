import type { Assessment } from "./assessment";

/** A spell is the time that a rental is planned for: from renting it to the end of the work it was rented for. */
export function spellMinutes({ policy, experience }: Pick<Assessment, "policy" | "experience">): number {
  return Math.max(policy.waitTargetMinutes, 2 * experience.startupMinutes);
}

/** The notice that jobs give: how long before its arrival the average job is announced. */
export function noticeMinutes({ memory: { tally } }: Pick<Assessment, "memory">): number {
  return tally.noticeJobMinutes / Math.max(1, tally.jobs);
}

/** How much of a start-up can be over before the work arrives, thanks to that notice. */
export function headStartMinutes(assessment: Pick<Assessment, "memory" | "experience">): number {
  return Math.min(noticeMinutes(assessment), assessment.experience.startupMinutes);
}
