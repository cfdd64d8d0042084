import type { Random } from "@/sim/world/random";

const QUIET_SECONDS = 24 * 3_600;
const STANDSTILL_SECONDS = 3 * 3_600;
/** The default tick, and just either side of the five minutes that a listing may lag. */
const SHORT_SECONDS = [20, 120, 330];
const TICKS_TO_STANDSTILL = 3;

export interface Moment {
  usualSeconds: number;
  untilWorkSeconds: number;
  /** No work, and no machine of ours that is up or about to be. */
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

  nextSeconds({ usualSeconds, untilWorkSeconds, quiet, calm, picture }: Moment): number {
    this.stillTicks = picture === this.picture ? this.stillTicks + 1 : 0;
    this.picture = picture;
    if (quiet && this.stillTicks > 0) {
      return Math.min(QUIET_SECONDS, Math.max(usualSeconds, Math.ceil(untilWorkSeconds)));
    }
    // Every other tick stays as it was, so that the product's own timers, which ignore gaps, still run.
    if (this.stillTicks >= TICKS_TO_STANDSTILL && this.stillTicks % 2 === 1) return STANDSTILL_SECONDS;
    return !quiet && this.random.chance(calm ? 0.1 : 0.4) ? this.random.pick(SHORT_SECONDS) : usualSeconds;
  }
}
