import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { after, MINUTE_MS } from "@/server/core/clock";
import { pastRentals } from "@/server/market/history";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { onLoopback } from "@/server/ssh/local-server";
import { createCurio } from "@/test/curio";
import { createHarness } from "@/test/harness";
import { describePostgres } from "@/test/postgres";
import { NOWHERE } from "@/test/product";
import { curioSource } from "./source";

/** A storage node, which refuses callers that have no key. */
async function storageUrl() {
  const server = createServer((_, reply) => reply.writeHead(401).end());
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await onLoopback(server)()}/remote`;
}

describePostgres("Curio's first day", (server) => {
  /** Two rentals, whose Curio nodes send heartbeats from the moment that their containers run. */
  async function cluster({ settings = {}, config = {}, version = "1.28.4 abcdef1", role }) {
    const curio = await createCurio(server);
    const demand = curioSource(await curio.createRole(role));
    onTestFinished(() => demand.close());
    const h = await createHarness({
      demand,
      config,
      world: { startupMinutes: 1, speaksWorkerProtocol: false },
      settings: { min_instances: 2, max_instances: 2, ...settings },
    });
    await curio.addMachine({
      host_and_port: "home:1",
      last_contact: h.clock.now(),
      tasks: "SDR",
      version: "1.28.4",
    });
    async function run(minutes, step = 2) {
      for (let left = minutes; left > 0; left -= step) {
        const last_contact = after(h.clock.now(), step * MINUTE_MS);
        await curio.sql("UPDATE harmony_machines SET last_contact = $1 WHERE id = 1", [last_contact]);
        for (const { id } of h.world.rentals.filter(({ phase }) => phase === "running")) {
          const beat = "UPDATE harmony_machines SET last_contact = $2 WHERE host_and_port = $1 RETURNING id";
          if ((await curio.sql(beat, [`r:${id}`, last_contact])).length > 0) continue;
          await curio.addMachine({ host_and_port: `r:${id}`, last_contact, name: `C.${id}`, version });
        }
        await h.tick(step * 60);
      }
    }
    return {
      ...{ curio, h, run },
      states: async () => (await h.instances()).map(({ state }) => state),
      standing: async (kind) => (await h.alerts()).find((each) => each.kind === kind && !each.clearedAt),
      cordoned: async () => (await curio.sql("SELECT FROM harmony_machines WHERE unschedulable")).length,
      addProofs: () => curio.insert("harmony_task", { name: "PoRep", posted_time: h.clock.now() }, 400),
      async failPing(url) {
        const now = h.clock.now();
        await curio.insert("storage_path", { storage_id: "s", urls: `${NOWHERE}/other,${url}` });
        const times = { last_checked: now, last_dead: now, last_live: after(now, -21 * MINUTE_MS) };
        await curio.insert("sector_path_url_liveness", {
          storage_id: "s",
          url,
          last_dead_reason: "timeout",
          ...times,
        });
      },
    };
  }

  it("takes a node that leaves waiting proofs for one that fetches its parameters", async () => {
    const { curio, h, run, states, addProofs } = await cluster({
      role: "fetching",
      settings: { min_instances: 0 },
    });
    await addProofs();
    await run(40, 4);
    expect(await states()).toEqual(["parameters", "parameters"]);
    expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("blocked");

    await curio.sql("UPDATE harmony_task SET owner_id = id + 1 WHERE id <= 2");
    await run(2);
    expect(await states()).toEqual(["running", "running"]);
    const learnt = await pastRentals(h, { ...DEFAULT_SETTINGS, worker_image: "acme/prover:1" });
    expect(learnt.map(({ startupMinutes }) => startupMinutes! > 30)).toEqual([true, true]);
  });

  it("learns nothing from a heartbeat that comes before the work, and calls it blocked only much later", async () => {
    const { h, run, states, standing, addProofs } = await cluster({
      role: "early",
      settings: { max_startup_minutes: 40 },
    });
    await run(12, 3);
    expect(await states()).toEqual(["running", "running"]);
    expect(await pastRentals(h, DEFAULT_SETTINGS)).toEqual([]);
    await addProofs();
    await run(24, 3);
    expect(await standing("blocked")).toBeUndefined();
    await run(24, 3);
    expect(await standing("blocked")).toBeDefined();
  });

  it("pages and cordons at the first failed ping, even in a pause, and returns after a good one", async () => {
    const { curio, h, run, states, standing, cordoned, failPing } = await cluster({ role: "blip" });
    await run(10);
    await h.set({ paused: true });
    const url = await storageUrl();
    await failPing(url);
    await run(2);
    expect(await standing("storage_ping")).toMatchObject({
      severity: "critical",
      detail: expect.stringContaining(url),
    });
    expect(await cordoned()).toBe(2);
    await h.set({ paused: false, max_instances: 4 });
    await run(21, 3);
    expect(await states()).toEqual(["draining", "draining"]);

    await curio.sql("UPDATE sector_path_url_liveness SET last_live = $1", [h.clock.now()]);
    await run(2);
    expect(await states()).toEqual(["running", "running"]);
    expect(await cordoned()).toBe(0);
    expect(await standing("storage_ping")).toBeUndefined();
  });

  it("releases the rentals half way to the removal when it cannot cordon, and rents no others", async () => {
    const { curio, h, run, states, standing, failPing, addProofs } = await cluster({ role: "lasting" });
    await curio.sql("REVOKE UPDATE ON harmony_machines FROM lasting");
    await run(10);
    await addProofs();
    await curio.sql("UPDATE harmony_task SET owner_id = id + 1 WHERE id <= 2");
    await failPing(await storageUrl());
    await run(75, 5);
    expect(await states()).toEqual(["gone", "gone"]);
    expect(await standing("storage_ping")).toBeDefined();
    expect(await h.db.ban.count()).toBe(0);
  });

  it("only pages for a URL that does not answer Fleetwarden either", async () => {
    const { run, states, standing, failPing } = await cluster({ role: "down" });
    await run(10);
    await failPing(`${NOWHERE}/remote`);
    await run(2);
    expect((await standing("storage_ping"))?.detail).toContain("does not answer Fleetwarden");
    expect(await states()).toEqual(["running", "running"]);
  });

  it("warns of another version, of storage without a tunnel and of a missing grant, and goes on", async () => {
    const config = { tunnels: [{ rentalPort: 12_301, host: "10.0.0.7", port: 12_300 }] };
    const { curio, h, run, states, standing } = await cluster({
      role: "warned",
      version: "1.29.0 1234567",
      config,
    });
    await curio.insert("storage_path", {
      storage_id: "s",
      urls: "http://10.0.0.7:12300/remote,http://10.0.0.8:12300/remote",
    });
    await run(10);
    expect((await standing("curio_version"))?.detail).toContain("run 1.29.0, and your own nodes run 1.28.4.");
    expect((await standing("storage_untunnelled"))?.detail).toMatch(/: 12302:10\.0\.0\.8:12300$/);

    await curio.sql("REVOKE SELECT ON sector_path_url_liveness FROM warned");
    await run(6);
    const details = (await h.alerts())
      .filter(({ severity }) => severity === "warning")
      .map(({ detail }) => detail);
    expect(details.join()).toContain("GRANT SELECT ON curio.sector_path_url_liveness TO warned;");
    expect(await states()).toEqual(["running", "running"]);
  });
});
