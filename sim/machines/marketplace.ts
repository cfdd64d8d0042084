import { randomBytes } from "node:crypto";
import { systemClock } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { serveOnLoopback } from "@/sim/serve";
import { powerOff } from "@/sim/world/lifecycle";
import type { WorldOptions } from "@/sim/world/options";
import type { Rental } from "@/sim/world/state";
import { containerKey } from "@/sim/world/vast-api/market";
import { World } from "@/sim/world/world";

/** What a host is given each time that it starts a rental's container. */
export interface Boot {
  vastId: number;
  onstart: string;
  /** The rental's own variables, and those that vast.ai adds. */
  env: Record<string, string>;
  vastUrl: string;
  /** Keys can be attached while it runs. */
  authorizedKeys(): string[];
}

export interface Machine {
  /** A loopback port, or null for a machine without SSH. */
  sshPort: number | null;
  /** The end of what the on-start script has printed. */
  output(): string;
  /** Resolves once none of its processes is left. */
  end(): Promise<void>;
}

export type Launch = (boot: Boot) => Promise<Machine>;

export interface Marketplace {
  world: World;
  url: string;
  apiKey: string;
  /** Ends every machine. */
  close(): Promise<void>;
}

const PULSE_MS = 200;

/** Like hosts with room for any image, which start at once. vast.ai's rate limits stay as they are. */
const WORLD: Partial<WorldOptions> = {
  hosts: Array.from({ length: 20 }, () => ({ diskGb: 20_000 })),
  startupMinutes: 1 / 60,
  restartMinutes: 1 / 60,
  downloadGb: 0,
  listLagSeconds: 1,
  searchLagSeconds: 1,
  stopLagSeconds: 1,
  stepSeconds: 1,
};

/** The simulated marketplace behind vast.ai's HTTP API, in real time, with a machine that really runs for each rental. */
export async function openMarketplace(launch: Launch): Promise<Marketplace> {
  const apiKey = randomBytes(24).toString("hex");
  const running = new Map<number, { machine: Machine; bootedAtMs: number }>();
  const world = new World({
    seed: 1,
    clock: systemClock,
    vastApiKey: apiKey,
    options: WORLD,
    sshPortOf: ({ id }) => running.get(id)?.machine.sshPort ?? null,
    realOutputOf: ({ id }) => running.get(id)?.machine.output() ?? "",
  });
  const server = await serveOnLoopback(world.handleVast);

  async function start(rental: Rental): Promise<void> {
    const { bootedAtMs } = rental;
    try {
      running.set(rental.id, { bootedAtMs, machine: await launch(bootOf(rental, server.origin)) });
    } catch (error) {
      rental.statusMessage = `Error response from daemon: ${describeError(error)}`;
      powerOff(world.state, rental);
    }
  }

  /** Makes the machines match the rentals. One that was rebooted is ended before it starts again. */
  async function match(rentals: Rental[]): Promise<void> {
    const up = rentals.filter(({ phase }) => phase !== "loading" && phase !== "stopped");
    const over = [...running].filter(
      ([id, { bootedAtMs }]) => !up.some((rental) => rental.id === id && rental.bootedAtMs === bootedAtMs),
    );
    for (const [id] of over) running.delete(id);
    await Promise.all(over.map(([, { machine }]) => machine.end()));
    await Promise.all(up.filter(({ id }) => !running.has(id)).map(start));
  }

  let isOpen = true;
  const pulsing = (async () => {
    for (; isOpen; await systemClock.sleep(PULSE_MS)) await match(world.rentals);
    await match([]);
  })();

  return {
    world,
    url: server.origin,
    apiKey,
    async close() {
      isOpen = false;
      await pulsing;
      server.close();
    },
  };
}

function bootOf(rental: Rental, vastUrl: string): Boot {
  const { id, onstart } = rental;
  const env = {
    ...rental.env,
    CONTAINER_ID: String(id),
    CONTAINER_API_KEY: containerKey(id),
    VAST_CONTAINERLABEL: `C.${id}`,
  };
  return { vastId: id, onstart, env, vastUrl, authorizedKeys: () => rental.authorizedKeys };
}
