import { expect, it } from "vitest";
import { VERDICTS, verdictFromQueue } from "./term-verdict";

const counts = (pending, running, completedLast15m = null) => ({ pending, running, completedLast15m });

it.each([
  ["the job has left the queue", counts(5, 0), 0, "finished"],
  ["it is counted as done, although more have arrived", counts(9, 0, 4), 0, "finished"],
  ["it still counts as running", counts(5, 1, 4), 0, "abandoned"],
  ["it waits again", counts(6, 0, 3), 0, "unclear"],
  ["the queue cannot be read", null, 0, "unclear"],
  ["other workers hold jobs", counts(5, 1), 1, "shared"],
])("judges a worker that ended by itself, when %s", (_when, after, heldByOthers, verdict) => {
  expect(verdictFromQueue({ before: counts(5, 1, 3), after, heldByOthers })).toBe(VERDICTS[verdict]);
});
