import { isForACap, isGrowth, isRelease, name, own, type Step } from "./step";

/** Every change at vast.ai is in the ledger, and obeys the autonomy level and the pause. */
export function* oneGate(step: Step): Iterable<string> {
  const { books, records } = step;
  const decisions = [...step.allDecisions.values()];
  for (const { kind, vastId } of step.events) {
    if (kind === "destroy" && books.find(vastId)?.destroyedItself) continue;
    if (books.strayLabels.has(books.find(vastId)?.label ?? null) && kind === "create") continue;
    const instanceId = records.find((record) => record.label === books.find(vastId)?.label)?.id;
    const recorded = decisions.some(({ row }) =>
      kind === "create"
        ? row.kind === "rent" && (instanceId ?? row.instanceId) === row.instanceId
        : row.kind === kind && row.vastId === vastId,
    );
    if (!recorded) yield `vast.ai carried out a ${kind} of ${vastId} that the ledger does not hold`;
  }

  for (const decision of own(step.decisions)) {
    const { settings } = decision;
    const spendsOrDestroys = isGrowth(decision) || isRelease(decision) || decision.intent === "reboot";
    if (settings.autonomy === "observe") yield `${name(decision)} was admitted under observe`;
    if (settings.autonomy === "approve" && spendsOrDestroys && !isForACap(decision, step)) {
      yield `${name(decision)} was admitted without approval`;
    }
    if (settings.paused && decision.intent !== "drain" && !isForACap(decision, step))
      yield `${name(decision)} was admitted while paused`;
  }

  for (const decision of step.decisions) {
    const destroyedAtMs = books.find(decision.row.vastId)?.destroyedAtMs ?? Number.POSITIVE_INFINITY;
    const confirmed = books.confirmedGoneIds.has(decision.row.vastId) && books.crashedAtMs < destroyedAtMs;
    if (destroyedAtMs < step.fromMs && confirmed && decision.intent !== "destroy") {
      yield `${name(decision)} was admitted for an instance that we had destroyed`;
    }
  }
}

/** Someone else's instance is never touched or counted as ours. */
export function* onlyOurs({ books, records }: Step): Iterable<string> {
  for (const { route, id } of books.touches) {
    if (id !== null && books.foreignIds.has(id)) yield `someone else's instance ${id} was sent a ${route}`;
  }
  for (const { vastId, managed } of records) {
    if (managed && books.foreignIds.has(vastId ?? 0))
      yield `someone else's instance ${vastId} counts as ours`;
  }
}
