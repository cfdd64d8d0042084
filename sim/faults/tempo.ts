import type { Random } from "@/sim/world/random";

const QUIET_SECONDS = 24 * 3_600;
const STANDSTILL_SECONDS = 3 * 3_600;
/** The default tick, and just either side of the five minutes that a listing may lag. */
const SHORT_SECONDS = [20, 120, 330];
const TICKS_TO_STANDSTILL = 3;

export interface Moment {
  usualSeconds: number;
  untilWorkSeconds: number;
  /** Until a fault is to end. Faults end between ticks, so a long tick would draw it out. */
  untilCalmerSeconds: number;
  /** No work, and the fleet is at rest. */
  quiet: boolean;
  /** No fault is under way. */
  calm: boolean;
  /** Changes whenever something happens to the fleet. */
  picture: string;
}

/** A tick costs the same however long it is, so ticks are spent where things happen and saved where they do not. */
export class Tempo {
  private picture = "";
  private stillTicks = 0;

  constructor(private readonly random: Random) {}

  nextSeconds({ usualSeconds, untilWorkSeconds, untilCalmerSeconds, quiet, calm, picture }: Moment): number {
    const atMost = (seconds: number): number =>
      Math.max(usualSeconds, Math.ceil(Math.min(seconds, untilCalmerSeconds)));
    this.stillTicks = picture === this.picture ? this.stillTicks + 1 : 0;
    this.picture = picture;
    if (quiet && this.stillTicks > 0) return atMost(Math.min(QUIET_SECONDS, untilWorkSeconds));
    // Every other tick stays as it was, so that the product's own timers, which ignore gaps, still run.
    if (this.stillTicks >= TICKS_TO_STANDSTILL && this.stillTicks % 2 === 1)
      return atMost(STANDSTILL_SECONDS);
    return !quiet && this.random.chance(calm ? 0.1 : 0.4) ? this.random.pick(SHORT_SECONDS) : usualSeconds;
  }
}
