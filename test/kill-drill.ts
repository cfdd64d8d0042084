import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describeError } from "@/server/core/errors";
import type { Prisma } from "@/server/db/types";
import { type Endpoint, GAP_MARGIN_MS, MIN_GAP_MS } from "@/server/providers/vast/pace";
import { TABLES } from "@/server/setup/backup/catalog";
import { readBatches } from "@/server/setup/backup/format";
import { SANDBOX_SETTINGS } from "@/sim/sandbox/settings";
import { Random } from "@/sim/world/random";
import { startOutside } from "./outside";
import { Product } from "./product";

/** When to kill: after the service acts but before it answers, before it acts, or just after it answers. */
const MOMENTS = ["after", "before", "answered"] as const;
const ROUTES = ["create", "destroy", "model"] as const;

const TARGETS = MOMENTS.flatMap((moment) => ROUTES.map((route) => ({ route, moment })));

type Target = (typeof TARGETS)[number];
type Tables = Record<Prisma.ModelName, Record<string, string | null>[]>;
type Fleet = { instances: { vast_id: number | null; state: string; managed: boolean }[] };

/** Beyond this the drill destroys before it rents, so that the market does not run out of hosts. */
const MAX_FLEET = 20;

const PATIENCE_MS = 120_000;

/** Calls queue up behind vast.ai's rate limits, so the audit allows time for each of them. */
function patienceFor(endpoint: Endpoint, calls: number): number {
  return PATIENCE_MS + calls * (MIN_GAP_MS[endpoint] + GAP_MARGIN_MS);
}

const SETTINGS = {
  ...SANDBOX_SETTINGS,
  tick_seconds: 1,
  debounce_seconds: 1,
  max_instances: 40,
  max_dollars_per_hour: 100,
};

export interface DrillOptions {
  kills: number;
  /** If this is left out, the embedded database is used. */
  databaseUrl?: string;
  seed?: number;
  onKill?: (description: string) => void;
}

/**
 * Kills the built product with SIGKILL while it rents, destroys and runs the agent, and while an operator
 * keeps writing. Then it compares the product's records with the marketplace's, and throws at any difference.
 */
export async function killDrill({ kills, databaseUrl, seed = 1, onKill }: DrillOptions) {
  const outside = await startOutside();
  outside.world.options.creditDollars = 10_000;
  const product = new Product({ env: { ...outside.env, ...(databaseUrl && { DATABASE_URL: databaseUrl }) } });
  const drill = new Drill(outside, product, new Random(seed, "kills").next);
  try {
    await product.start();
    await drill.call("PATCH", "/api/settings", SETTINGS);
    for (let kill = 0; kill < kills; kill++) {
      const { route, moment } = TARGETS[kill % TARGETS.length] as Target;
      await drill.killAt({ route, moment });
      onKill?.(`${kill + 1}: ${route}, ${moment}`);
      await product.start();
    }
    return await drill.audit();
  } catch (error) {
    throw new Error(`${describeError(error)}\nThe product's last words:\n${product.stderr.slice(-3_000)}`, {
      cause: error,
    });
  } finally {
    await product.remove();
    await outside.close();
  }
}

class Drill {
  /** The requests that the product has accepted. */
  private readonly acknowledged: Record<"bans" | "messages" | "rentals" | "destroys", number[]> = {
    bans: [],
    messages: [],
    rentals: [],
    destroys: [],
  };
  private sent = 0;

  constructor(
    private readonly outside: Awaited<ReturnType<typeof startOutside>>,
    private readonly product: Product,
    private readonly random: () => number,
  ) {}

  async call(method: string, path: string, body?: unknown) {
    const response = await this.product.api(method, path, body);
    const answer = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${answer.message}`);
    return answer;
  }

  async killAt({ route, moment }: Target): Promise<void> {
    let dead = false;
    const kill = async () => {
      await this.product.stop("SIGKILL");
      dead = true;
    };
    const writing = (async () => {
      while (!dead) await Promise.allSettled([this.writeSomething(), delay(100)]);
    })();
    const written = this.acknowledged.bans.length;
    await until("some writes", () => this.acknowledged.bans.length >= written + 3).catch(kill);
    assert(!dead, "The product takes no writes");

    this.outside.network.intercept(
      route,
      async ({ forward }) => {
        const response = moment === "before" ? new Response(null, { status: 502 }) : await forward();
        if (moment === "answered") void delay(this.random() * 40).then(kill);
        else await kill();
        return response;
      },
      { times: 1 },
    );
    try {
      await until(`a ${route} call`, async () => {
        if (!dead) await this.provoke(route).then(() => delay(1_500));
        return dead;
      });
    } finally {
      dead = true;
      await writing;
    }
  }

  private async writeSomething(): Promise<void> {
    const hostId = 1_000_000 + ++this.sent;
    // The ban expires quickly so that it does not slow searches. The audit still finds it in the backup.
    await this.call("PUT", `/api/bans/${hostId}`, { hours: 0.0001, reason: "drill" });
    this.acknowledged.bans.push(hostId);
  }

  private async provoke(route: Target["route"]): Promise<void> {
    const { instances }: Fleet = await this.call("GET", "/api/fleet");
    const victim = instances.find(({ vast_id, state }) => vast_id && !["destroying", "gone"].includes(state));
    if (route === "model") {
      const { trigger_id } = await this.call("POST", "/api/agent/message", {
        text: `Status ${++this.sent}?`,
      });
      this.acknowledged.messages.push(trigger_id);
    } else if (victim?.vast_id && (route === "destroy" || instances.length > MAX_FLEET)) {
      await this.call("POST", `/api/instances/${victim.vast_id}/destroy`, { force: true });
      this.acknowledged.destroys.push(victim.vast_id);
    } else {
      const { offers } = await this.call("POST", "/api/offers/search");
      const offer = offers[Math.floor(this.random() * offers.length)];
      const { actions } = await this.call("POST", `/api/offers/${offer.id}/rent`, {});
      this.acknowledged.rentals.push(...actions.map(({ id }: { id: number }) => id));
    }
  }

  async audit() {
    const { world, network } = this.outside;
    const { bans, messages, rentals, destroys } = this.acknowledged;
    await this.call("PATCH", "/api/settings", { paused: true });
    await until(
      "every acknowledged destroy",
      () => !world.rentals.some(({ id }) => destroys.includes(id)),
      patienceFor("destroy", destroys.length),
    );
    await until(
      "every message to be handled, and every rental to be sent",
      async () => {
        const { Trigger, Action } = await this.tables();
        return (
          !Trigger.some((row) => row.kind === "message" && row.runId === null) &&
          !Action.some((row) => row.kind === "rent" && row.status === "pending")
        );
      },
      patienceFor("create", rentals.length),
    );

    // Only what the product lists is destroyed, so an orphan would be left billing.
    await until(
      "the last machine to go",
      async () => {
        const { instances }: Fleet = await this.call("GET", "/api/fleet");
        for (const { vast_id, managed, state } of instances) {
          if (!managed || !vast_id || state === "destroying") continue;
          await this.product.api("POST", `/api/instances/${vast_id}/destroy`, { force: true });
        }
        return world.rentals.length === 0;
      },
      patienceFor("destroy", world.rentals.length),
    );

    const { Ban, Action, Instance, AgentRun } = await this.tables();
    const once = (what: string, wanted: unknown[], found: unknown[]) => {
      const wrong = wanted.filter(
        (value) => found.filter((other) => String(other) === String(value)).length !== 1,
      );
      assert.deepEqual(wrong, [], `Each ${what} must appear exactly once`);
    };
    const created = world.state.destroyed;
    const handled = AgentRun.filter(({ status }) => status !== "cancelled").flatMap(
      ({ triggers }) => JSON.parse(String(triggers)) as { id: number }[],
    );
    once(
      "acknowledged ban",
      bans,
      Ban.map(({ hostId }) => hostId),
    );
    once(
      "acknowledged rental",
      rentals,
      Action.map(({ id }) => id),
    );
    once(
      "acknowledged message",
      messages,
      handled.map(({ id }) => id),
    );
    once(
      "label at the marketplace",
      created.map(({ label }) => label),
      created.map(({ label }) => label),
    );
    once(
      "machine in the records",
      created.map(({ id }) => id),
      Instance.map(({ vastId }) => vastId),
    );
    const rentedIds = created.map(({ id }) => Instance.find(({ vastId }) => Number(vastId) === id)?.id);
    once(
      "machine in the ledger",
      rentedIds,
      Action.filter(({ kind }) => kind === "rent").map(({ instanceId }) => instanceId),
    );

    const acknowledged = bans.length + messages.length + rentals.length + destroys.length;
    return {
      acknowledged,
      machines: created.length,
      createCalls: network.callsTo("create").length,
      agentRuns: AgentRun.length,
    };
  }

  /** Every row, read through a backup, since the embedded database is open to one process only. */
  private async tables(): Promise<Tables> {
    const path = join(this.product.folder, "audit.gz");
    await writeFile(path, Buffer.from(await (await this.product.api("GET", "/api/backup")).arrayBuffer()));
    const tables = Object.fromEntries(TABLES.map((table) => [table, []])) as unknown as Tables;
    for await (const { table, columns, rows } of readBatches(path)) {
      const cells = rows.map((row) => JSON.parse(row));
      tables[table as Prisma.ModelName].push(
        ...cells.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]]))),
      );
    }
    return tables;
  }
}

/** Errors count as "not yet": the product may be dying, or may refuse until its first tick. */
async function until(what: string, condition: () => unknown, patienceMs = PATIENCE_MS): Promise<void> {
  let lastError = "";
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await delay(500)) {
    try {
      if (await condition()) return;
    } catch (error) {
      lastError = ` (${describeError(error)})`;
    }
  }
  throw new Error(`Gave up waiting for ${what}${lastError}.`);
}
