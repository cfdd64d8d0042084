import type { Random } from "@/sim/world/random";

/** The product's default `tick_seconds`. */
export const REAL_TICK_SECONDS = 20;

const QUIET_SECONDS = 24 * 3_600;
/** The default tick, and just either side of the five minutes that a listing may lag. */
const SHORT_SECONDS = [REAL_TICK_SECONDS, 120, 330];
const TICKS_TO_STANDSTILL = 5;

/** The product's timers ignore long gaps, so between two of them comes a run of ticks that are close enough to count. */
const STRIDE_SECONDS = 140;
const TICKS_IN_A_ROUND = 64;
/**
 * The long gaps, by their place in a round of ticks. The run after the last one outlasts the hour for which a GPU may
 * have to be seen idle.
 */
const GAP_SECONDS = new Map([
  [12, 420],
  [20, 1_800],
  [28, 3 * 3_600],
]);

export interface Moment {
  usualSeconds: number;
  /** Some actions are waiting for their outside call. */
  queued: boolean;
  untilWorkSeconds: number;
  /** A longer tick would draw out a fault, which ends between ticks, or leave a machine unattended. */
  longestSeconds: number;
  /** No work, and the fleet is at rest. */
  quiet: boolean;
  /** No fault is under way. */
  calm: boolean;
  /** Changes whenever something happens to the fleet. */
  picture: string;
}

/** Chooses each tick's length. Every tick costs the same CPU, so ticks are short only while things are happening. */
export class Tempo {
  private picture = "";
  private stillTicks = 0;

  /** A `steady` tempo leaves no gaps. */
  constructor(
    private readonly random: Random,
    private readonly steady: boolean,
  ) {}

  nextSeconds({
    usualSeconds,
    queued,
    untilWorkSeconds,
    longestSeconds,
    quiet,
    calm,
    picture,
  }: Moment): number {
    const atMost = (seconds: number): number =>
      Math.max(usualSeconds, Math.ceil(Math.min(seconds, longestSeconds)));
    this.stillTicks = picture === this.picture ? this.stillTicks + 1 : 0;
    this.picture = picture;
    if (queued) return REAL_TICK_SECONDS;
    if (this.steady) return usualSeconds;
    if (quiet && this.stillTicks > 0) return atMost(Math.min(QUIET_SECONDS, untilWorkSeconds));
    if (this.stillTicks >= TICKS_TO_STANDSTILL) {
      const gapSeconds = GAP_SECONDS.get(this.stillTicks % TICKS_IN_A_ROUND);
      if (gapSeconds) return atMost(gapSeconds);
      return atMost(Math.min(STRIDE_SECONDS, (usualSeconds * this.stillTicks) / 2));
    }
    const short = !quiet && this.random.chance(calm ? 0.1 : 0.4);
    return short ? Math.min(usualSeconds, this.random.pick(SHORT_SECONDS)) : usualSeconds;
  }
}
