import { hasAlert, isRelease, own, type Step } from "./step";

/** A second installation on the account is noticed, and not fought. Nothing else is taken for one. */
export function* noticesATwin(step: Step): Iterable<string> {
  const { books } = step;
  const alarmed = hasAlert(step, "twin");
  if (alarmed && books.twinIds.size === 0) yield "an alert says that there is a twin, and there is none";
  if (!step.isOnlyFault("a twin shares the account")) return;

  // What was rented before a restart, or before the operator's last word, may be from before a restore.
  const sinceMs = Math.max(books.crashedAtMs, books.settingsHistory.at(-1)?.fromMs ?? 0);
  const news = books.everRented.filter(
    ({ id, createdAtMs }) =>
      books.twinIds.has(id) && createdAtMs > sinceMs + step.settings.tick_seconds * 2_000,
  );
  if (news.length > 0 && !alarmed && step.hasLasted("a twin rents", 6))
    yield "a twin rents, and no alert says so";
  const fights = own(step.decisions).some(
    (each) => isRelease(each) && news.some(({ id }) => id === each.row.vastId),
  );
  if (fights && news.length > 1) yield "it goes on destroying what a twin rents";
}
