import { ORDERED_MACHINES } from "../messages";
import { hasAlert, type Step } from "./step";

/** A message is done only once the model has answered it, and however often it is tried, it is obeyed once. */
export function* losesNoMessage(step: Step): Iterable<string> {
  const { books, waitingMessages, allDecisions } = step;
  for (const text of books.messages.unanswered) {
    if (!waitingMessages.includes(text)) yield `"${text}" was never answered, and no longer waits`;
    const untold =
      step.isOnlyFault("the model fails", "the model fails after a tool call") &&
      !hasAlert(step, "message_unanswered");
    if (untold && step.hasLasted(`"${text}" waits`, 60))
      yield `"${text}" keeps failing, and no alert says so`;
  }

  for (const { row } of step.decisions.filter(({ row }) => row.kind === "rent")) {
    const order = books.messages.orderIn(row.reason);
    // A further try takes the place of one whose offer was taken.
    const rented = [...allDecisions.values()].filter(
      ({ row: { kind, reason, args } }) =>
        order && kind === "rent" && reason.includes(order) && !(args as { tries?: number }).tries,
    );
    if (rented.length > ORDERED_MACHINES) yield `"${order}" rented ${rented.length} machines`;
  }
}
