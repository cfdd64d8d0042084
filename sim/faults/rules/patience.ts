import { MINUTE_MS } from "@/server/core/clock";

/** The product needs a few ticks to see a thing, decide and act, however long they are. */
const MIN_TICKS = 4;

/** Times the conditions that the product must put an end to. A step that does not ask about one starts it afresh. */
export class Patience {
  private before = new Map<string, { ms: number; ticks: number }>();
  private now = new Map<string, { ms: number; ticks: number }>();
  private stepMs = 0;

  beginStep(stepMs: number): void {
    [this.before, this.now, this.stepMs] = [this.now, new Map(), stepMs];
  }

  /** Notes that a condition holds, and says whether it has done so for longer than `minutes`. */
  hasLasted(condition: string, minutes: number): boolean {
    const earlier = this.before.get(condition);
    const spell = earlier ? { ms: earlier.ms + this.stepMs, ticks: earlier.ticks + 1 } : { ms: 0, ticks: 0 };
    this.now.set(condition, spell);
    return spell.ms > minutes * MINUTE_MS && spell.ticks >= MIN_TICKS;
  }
}
