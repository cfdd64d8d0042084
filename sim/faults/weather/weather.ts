import { MINUTE_MS } from "@/server/core/clock";
import type { Scenario } from "../scenario";
import { FAULTS, type FaultName, LONG_SPELL_MINUTES } from "./catalogue";
import type { Stage } from "./fault";
import { INTERRUPTIONS, type InterruptionName } from "./interruptions";

/** Less than vast.ai makes the next call wait, and odd enough that nothing else happens at the same moment. */
const INTERRUPTION_DELAY_MS = 137;

/** Begins faults at random and ends them when their time is up. */
export class Weather {
  /** How often each fault has struck. */
  readonly hits: Partial<Record<FaultName | InterruptionName, number>> = {};
  /** A script has chosen what follows the next call. */
  nextInterruption: InterruptionName | undefined;
  private healing = false;
  private spells: { name: FaultName; untilMs: number; end: () => void }[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly scenario: Scenario,
    private readonly tell: (line: string) => void,
  ) {
    stage.wire.afterChange = () => this.maybeInterrupt();
  }

  /** The faults that are under way. */
  get faults(): FaultName[] {
    return this.spells.map(({ name }) => name);
  }

  /** When the first of the present faults is to end. */
  get nextChangeMs(): number {
    return Math.min(...this.spells.map(({ untilMs }) => untilMs));
  }

  /** Called between ticks. Faults begin only while it is `stormy`, and all of them end at `healing`. */
  async change(season: "stormy" | "quiet" | "healing"): Promise<void> {
    const { harness, books, wire } = this.stage;
    const nowMs = harness.clock.now().getTime();
    this.healing = season === "healing";
    const over = this.spells.filter(({ untilMs }) => season === "healing" || untilMs <= nowMs);
    this.spells = this.spells.filter((spell) => !over.includes(spell));
    for (const { name, end } of over) {
      this.tell(`fault ends: ${name}`);
      end();
    }
    await wire.deliverDelayed();
    await this.restartTheDead();
    if (season === "stormy") this.maybeBegin();

    const clockMoved = harness.processes.some((process) => process.clockErrorMs !== 0);
    if (clockMoved || this.stage.clockErrorMs !== 0) books.clockDisturbedAtMs = nowMs;
    for (const process of harness.processes) process.clockErrorMs = this.stage.clockErrorMs;
  }

  begin(name: FaultName, minutes: number): void {
    this.tell(`fault: ${name}`);
    const end = FAULTS[name](this.stage, () => this.count(name));
    const untilMs = this.stage.harness.clock.now().getTime() + minutes * MINUTE_MS;
    if (end) this.spells.push({ name, untilMs, end });
  }

  private count(name: FaultName | InterruptionName): void {
    this.hits[name] = (this.hits[name] ?? 0) + 1;
  }

  private async maybeInterrupt(): Promise<void> {
    const { random, harness } = this.stage;
    const drawn = !this.healing && random.chance(this.scenario.interruptChance);
    const name = drawn ? random.pick(this.scenario.interruptions) : this.nextInterruption;
    this.nextInterruption = undefined;
    if (!name) return;
    await harness.clock.sleep(INTERRUPTION_DELAY_MS);
    this.tell(name);
    this.count(name);
    await harness.clock.during(() => INTERRUPTIONS[name](this.stage));
  }

  private maybeBegin(): void {
    const { random } = this.stage;
    const { faults, faultChance, spellMinutes } = this.scenario;
    if (faults.length === 0 || !random.chance(faultChance)) return;
    const name = random.pick(faults);
    if (!this.faults.includes(name)) this.begin(name, random.pick(LONG_SPELL_MINUTES[name] ?? spellMinutes));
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
