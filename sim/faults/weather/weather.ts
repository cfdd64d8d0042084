import { MINUTE_MS } from "@/server/core/clock";
import type { Scenario } from "../scenario";
import { FAULTS, type FaultName } from "./catalogue";
import type { Stage } from "./fault";

/** Most faults pass within a few ticks. Some outlast the product's longest patience. */
const SPELL_MINUTES = [5, 15, 15, 40, 40, 90, 200];

/** Begins faults at random and ends them when their time is up. */
export class Weather {
  /** How often each fault has struck. */
  readonly hits: Partial<Record<FaultName, number>> = {};
  private spells: { name: FaultName; untilMs: number; end: () => void }[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly scenario: Scenario,
    private readonly tell: (line: string) => void,
  ) {}

  get isCalm(): boolean {
    return this.spells.length === 0;
  }

  /** When the first of the present faults is to end. */
  get nextChangeMs(): number {
    return Math.min(...this.spells.map(({ untilMs }) => untilMs));
  }

  /** Called between ticks. Faults begin only while it is `stormy`, and all of them end at `healing`. */
  async change(season: "stormy" | "quiet" | "healing"): Promise<void> {
    const { harness, books, wire } = this.stage;
    const nowMs = harness.clock.now().getTime();
    const over = this.spells.filter(({ untilMs }) => season === "healing" || untilMs <= nowMs);
    this.spells = this.spells.filter((spell) => !over.includes(spell));
    for (const { name, end } of over) {
      this.tell(`fault ends: ${name}`);
      end();
    }
    await wire.deliverDelayed();
    await this.restartTheDead();
    if (season === "stormy") this.maybeBegin(nowMs);

    const clockMoved = harness.processes.some((process) => process.clockErrorMs !== 0);
    if (clockMoved || this.stage.clockErrorMs !== 0) books.clockDisturbedAtMs = nowMs;
    for (const process of harness.processes) process.clockErrorMs = this.stage.clockErrorMs;
  }

  private maybeBegin(nowMs: number): void {
    const { random } = this.stage;
    const { faults, faultChance } = this.scenario;
    if (faults.length === 0 || !random.chance(faultChance)) return;
    const name = random.pick(faults);
    if (this.spells.some((spell) => spell.name === name)) return;

    this.tell(`fault: ${name}`);
    const end = FAULTS[name](this.stage, () => {
      this.hits[name] = (this.hits[name] ?? 0) + 1;
    });
    if (end) this.spells.push({ name, untilMs: nowMs + random.pick(SPELL_MINUTES) * MINUTE_MS, end });
  }

  private async restartTheDead(): Promise<void> {
    const { harness, outages } = this.stage;
    if (outages > 0) return;
    for (const process of harness.processes.filter(({ life }) => life.dead)) {
      this.tell(`${process.ctx.processId} died at its step ${process.life.steps}, and is restarted`);
      await harness.restart(process);
    }
  }
}
