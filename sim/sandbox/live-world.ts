import type { Logger } from "pino";
import { type Clock, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { createSshHosts } from "@/sim/hosts/ssh-server";
import { World } from "@/sim/world/world";
import { keepSamplesBusy } from "./pools";
import { loadWorld, saveWorld } from "./saved-world";
import { SANDBOX_WORLD } from "./settings";
import { Waves } from "./waves";

export interface LiveWorldSetup {
  dataDir: string;
  vastApiKey: string;
  clock: Clock;
  log: Pick<Logger, "warn"> | undefined;
}

const PULSE_MS = SECOND_MS / 2;
const SAVE_EVERY_MS = 5 * SECOND_MS;
const CATCH_UP_STEP_SECONDS = 60;

/** Ids are based on the time, so a new world cannot reuse an id that is already in the product's database. */
const IDS_BEGIN_MS = Date.UTC(2025, 0, 1);
const MS_PER_ID = 4 * SECOND_MS;

/** Keeps the world going in real time: its waves of work, its workers' calls, its SSH ports and its saved copy. */
export class LiveWorld {
  readonly world: World;
  readonly waves: Waves;
  private readonly ssh = createSshHosts((vastId) => this.world.conditionOf(vastId));
  private readonly sshPorts = new Map<number, number>();
  private readonly stopping = new AbortController();
  private readonly pulsing: Promise<void>;
  private savedAtMs = 0;

  constructor(private readonly setup: LiveWorldSetup) {
    const { dataDir, vastApiKey, clock } = setup;
    const saved = loadWorld(dataDir);
    const options = { ...SANDBOX_WORLD, stepSeconds: CATCH_UP_STEP_SECONDS };
    const sshPortOf = ({ id }: { id: number }): number | null => this.sshPorts.get(id) ?? null;
    this.world = new World({ seed: 1, clock, vastApiKey, sshPortOf, options, saved });

    // Machines have gone on working and billing while the product was down, as real ones would.
    const { state } = this.world;
    Object.assign(this.world.options, SANDBOX_WORLD);
    if (!saved) state.nextRentalId = Math.max(1, Math.floor((state.nowMs - IDS_BEGIN_MS) / MS_PER_ID));
    this.waves = new Waves(this.world);
    this.pulsing = this.keepPulsing();
  }

  /** A failure to save, as on a full disk, is only logged, so that the marketplace keeps running. */
  save(): void {
    const { state } = this.world;
    this.savedAtMs = state.nowMs;
    try {
      saveWorld(this.setup.dataDir, state);
    } catch (error) {
      this.setup.log?.warn(`The sandbox could not be saved: ${describeError(error)}`);
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.pulsing;
    await this.ssh.stop();
    this.save();
  }

  private async keepPulsing(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.pulse().catch((error) =>
        this.setup.log?.warn(`The sandbox stumbled: ${describeError(error)}`),
      );
      await this.setup.clock.sleep(PULSE_MS, signal).catch(() => {});
    }
  }

  private async pulse(): Promise<void> {
    const { state, options } = this.world;
    if (state.creditDollars < options.creditDollars / 2) state.creditDollars = options.creditDollars;
    this.waves.step();
    keepSamplesBusy(this.world);
    await this.matchSshPorts();
    await this.world.letWorkersSpeak(fetch);
    if (state.nowMs - this.savedAtMs >= SAVE_EVERY_MS) this.save();
  }

  private async matchSshPorts(): Promise<void> {
    const ids = new Set(this.world.rentals.map((rental) => rental.id));
    for (const id of ids) {
      if (!this.sshPorts.has(id)) this.sshPorts.set(id, (await this.ssh.open(id)).port);
    }
    for (const id of this.sshPorts.keys()) {
      if (ids.has(id)) continue;
      this.sshPorts.delete(id);
      await this.ssh.close(id);
    }
  }
}
