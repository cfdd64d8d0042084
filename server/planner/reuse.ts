/**
 * Asks when a machine would have been needed in the past: whenever the machines ahead of it would have let the
 * queue grow too long. That is called an overflow here. Times are in steps.
 */
export interface ReuseQuestion {
  /** Jobs in each step of the past. */
  counts: readonly number[];
  /** How much each past step looks like now, from 0 to 1. */
  likeness: Float64Array;
  /** The machine's place in the fleet, from 1. */
  rank: number;
  /** The jobs that one machine does in a step. */
  jobsPerStep: number;
  /** How long a job may wait. */
  slackSteps: number;
}

export const MAX_PATIENCE_STEPS = 96;
/** The guess below weighs as much as this many past moments. */
const GUESS_WEIGHT = 4;
/** With no history, a machine last needed n steps ago is needed in the next step with this chance divided by n. */
const GUESS_HAZARD = 0.3;

/**
 * Entry n is the average number of idle steps paid for each reuse of the machine, if it waits at most n steps and
 * is released at the best moment. It comes from a survival curve, weighted toward moments like the present.
 */
export function idleStepsPerReuse({
  counts,
  likeness,
  rank,
  jobsPerStep,
  slackSteps,
}: ReuseQuestion): Float64Array {
  const steps = counts.length;
  const servedPerStep = (rank - 1) * jobsPerStep;
  const { next, backlog } = overflows(counts, servedPerStep, servedPerStep * slackSteps);
  const ages = stepsSinceOverflow(next, steps);
  const ageNow = ages[steps - 1] ?? steps;

  // Indexed by steps from a past moment: the weight of the moments whose next overflow came then, the work done
  // meanwhile, and the weight of the moments whose record ends then, with or without an overflow.
  const reused = new Float64Array(MAX_PATIENCE_STEPS + 2);
  const worked = new Float64Array(MAX_PATIENCE_STEPS + 2);
  const ended = new Float64Array(MAX_PATIENCE_STEPS + 2);
  let atRisk = 0;
  for (let step = 0; step < steps - 1; step++) {
    const weight = (likeness[step] ?? 0) * similarity(ages[step] ?? 0, ageNow) ** 2;
    const overflow = next[step + 1] ?? steps;
    const gap = Math.min(Math.min(overflow, steps - 1) - step, MAX_PATIENCE_STEPS + 1);
    if (overflow < steps) {
      reused[gap] = (reused[gap] ?? 0) + weight;
      // While the queue would have been building up, the machine is not idle.
      worked[gap] = (worked[gap] ?? 0) + weight * Math.min(gap - 0.5, (backlog[step + 1] ?? 0) / jobsPerStep);
    }
    ended[gap] = (ended[gap] ?? 0) + weight;
    atRisk += weight;
  }

  const curve = new Float64Array(MAX_PATIENCE_STEPS + 1).fill(Number.POSITIVE_INFINITY);
  if (next[0] === steps) return curve;
  let [unused, idled] = [1, 0];
  for (let gap = 1; gap <= MAX_PATIENCE_STEPS; gap++) {
    const moments = atRisk + GUESS_WEIGHT;
    const hazard = ((reused[gap] ?? 0) + (GUESS_WEIGHT * GUESS_HAZARD) / (ageNow + gap)) / moments;
    idled += unused * (1 - hazard / 2 - (worked[gap] ?? 0) / moments);
    unused *= 1 - hazard;
    atRisk -= ended[gap] ?? 0;
    curve[gap] = Math.min(curve[gap - 1] ?? 0, idled / (1 - unused));
  }
  return curve;
}

/** The smaller of two positive amounts over the larger. */
export function similarity(a: number, b: number): number {
  return a < b ? a / b : b / a;
}

/** The steps since the last overflow, plus 2, so that the ratios between the first few stay near 1. */
function stepsSinceOverflow(next: Int32Array, steps: number): Float64Array {
  const ages = new Float64Array(steps);
  let last = Number.NEGATIVE_INFINITY;
  for (let step = 0, from = 0; step < steps; step++) {
    while (from <= step && (next[from] ?? steps) <= step) last = next[from++] ?? 0;
    ages[step] = Math.min(step - last, steps) + 2;
  }
  return ages;
}

/**
 * Starts an empty queue at each step. `next` is the step at which it first exceeds `limit` (or the number of
 * steps, if it never does), and `backlog` is its length just before that.
 */
function overflows(
  counts: readonly number[],
  servedPerStep: number,
  limit: number,
): { next: Int32Array; backlog: Float64Array } {
  const steps = counts.length;
  const net = new Float64Array(steps + 1);
  for (let step = 0; step < steps; step++)
    net[step + 1] = (net[step] ?? 0) + (counts[step] ?? 0) - servedPerStep;
  const next = new Int32Array(steps + 1).fill(steps);
  const backlog = new Float64Array(steps + 1);
  // The steps ahead at which the net total reaches a new high, nearest last. Only they can be an overflow.
  const highs: number[] = [];
  const after = (step: number | undefined): number => net[(step ?? 0) + 1] ?? 0;
  for (let step = steps - 1; step >= 0; step--) {
    while (highs.length > 0 && after(highs[highs.length - 1]) <= after(step)) highs.pop();
    highs.push(step);
    let first = next[step + 1] ?? steps;
    for (let index = highs.length - 1; index >= 0 && (highs[index] ?? 0) < first; index--) {
      if (after(highs[index]) - (net[step] ?? 0) > limit + 0.5) first = highs[index] ?? 0;
    }
    next[step] = first;
    const inherited = first === next[step + 1] ? (backlog[step + 1] ?? 0) : 0;
    backlog[step] = Math.max(inherited, (net[first] ?? 0) - (net[step] ?? 0));
  }
  return { next, backlog };
}
