import { TRPCError } from "@trpc/server";
import { getHTTPStatusCodeFromError } from "@trpc/server/http";
import { ZodError } from "zod";
import { Problem } from "@/server/core/errors";
import { faultsIn } from "@/server/core/validation";
import { storageProblem } from "@/server/db/failure";

/** Turns any error into one fit to show the caller. The text of an unexpected error is never sent. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof TRPCError) {
    if (error.cause instanceof Problem) return error.cause;
    if (error.code === "BAD_REQUEST" && error.cause instanceof ZodError) return invalidInput(error.cause);
    const status = getHTTPStatusCodeFromError(error);
    if (status < 500) return new Problem(status, error.code.toLowerCase(), error.message);
  }
  return (
    storageProblem(error) ??
    new Problem(500, "internal_error", "Fleetwarden could not answer. Its log has the cause.")
  );
}

export function invalidInput(error: ZodError): Problem {
  return new Problem(400, "invalid_input", faultsIn(error).slice(0, 20).join("; "));
}
