import { z } from "zod";
import type { Answer } from "@/server/actions/types";
import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import { actionSchema, actionView } from "@/server/reports/actions";

const MAX_REMARK_CHARACTERS = 1_000;

/** The schema for a reason or a note that the operator types. */
export const remarkSchema = z.string().max(MAX_REMARK_CHARACTERS).nullish();

export function remark(text: string | null | undefined): string | undefined {
  return plainText(text ?? "").trim() || undefined;
}

export const answerSchema = z.object({
  outcome: z.enum(["admitted", "awaiting_approval", "observed"]),
  message: z.string(),
  actions: z.array(actionSchema),
});

/** The gate's answer as a reply. A refusal becomes an error, with the gate's own status and code. */
export function replyWith(answer: Answer): z.infer<typeof answerSchema> {
  if (answer.outcome === "refused") throw new Problem(answer.status, answer.code, answer.message);
  return { outcome: answer.outcome, message: answer.message, actions: answer.actions.map(actionView) };
}
