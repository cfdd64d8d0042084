import { execFileSync } from "node:child_process";
import { expect, it, onTestFinished } from "vitest";
import { testApi } from "@/test/api";
import { createCurio } from "@/test/curio";
import { createHarness } from "@/test/harness";
import { describePostgres } from "@/test/postgres";
import { chainHeight } from "./chain";
import { curioSource } from "./source";

const SECTORS = 59;
const SLOTS = 10;
const PROOFS_PER_MINUTE = 2;

/** What Curio on a rented machine would call itself, found by running the on-start script that we sent. */
function nodeName(rental) {
  const script = `${rental.onstart}\nprintenv CURIO_NODE_NAME`;
  const env = { PATH: process.env.PATH, VAST_CONTAINERLABEL: `C.${rental.id}` };
  return execFileSync("sh", ["-c", script], { env, encoding: "utf8" }).trim();
}

/** A minute in the life of the Curio nodes on the rentals that are up, written as Curio writes it. */
async function runNodes(curio, rentals, now) {
  for (const rental of rentals.filter(({ phase }) => phase === "running")) {
    const address = `127.0.0.1:${rental.id}`;
    const beat = "UPDATE harmony_machines SET last_contact = $2 WHERE host_and_port = $1 RETURNING *";
    const [known] = await curio.sql(beat, [address, now]);
    const id =
      known?.id ??
      (await curio.addMachine({ host_and_port: address, last_contact: now, name: nodeName(rental) }));

    await curio.sql(
      `WITH done AS (
         DELETE FROM harmony_task WHERE id IN (
           SELECT id FROM harmony_task WHERE owner_id = $1 AND name = 'PoRep' ORDER BY id LIMIT $4) RETURNING *),
       proved AS (
         UPDATE sectors_sdr_pipeline SET after_porep = true, task_id_porep = NULL FROM done WHERE task_id_porep = id)
       INSERT INTO harmony_task_history (task_id, name, completed_by_host_and_port, posted, work_start, work_end, result)
       SELECT id, name, $2, posted_time, $3, $3, true FROM done`,
      [id, address, now, PROOFS_PER_MINUTE],
    );
    // Only a node that lists PoRep makes its tasks.
    await curio.sql(
      `WITH ready AS (
         UPDATE sectors_sdr_pipeline SET task_id_porep = nextval('harmony_task_id_seq')
         WHERE task_id_porep IS NULL AND NOT after_porep AND seed_epoch + 3 <= $2 RETURNING task_id_porep)
       INSERT INTO harmony_task (id, name, posted_time) SELECT task_id_porep, 'PoRep', $1 FROM ready`,
      [now, chainHeight(now, "mainnet")],
    );
    if (known?.unschedulable) continue;
    await curio.sql(
      `UPDATE harmony_task SET owner_id = $1 WHERE id IN (
         SELECT id FROM harmony_task WHERE owner_id IS NULL ORDER BY id
         LIMIT greatest(0, $2 - (SELECT count(*) FROM harmony_task WHERE owner_id = $1)))`,
      [id, SLOTS],
    );
  }
}

describePostgres("the whole loop with Curio", (server) => {
  it("goes from ready sectors with no task to rent, match, cordon, drain and destroy", async () => {
    const curio = await createCurio(server);
    const demand = curioSource(await curio.createRole("warden"));
    onTestFinished(() => demand.close());
    const h = await createHarness({
      db: (await server.createDatabase()).db,
      demand,
      world: { startupMinutes: 5, speaksWorkerProtocol: false },
      settings: { startup_minutes: 5, jobs_per_hour: 120, wait_target_minutes: 20, max_idle_minutes: 2 },
    });
    const api = testApi(h.ctx);
    const flags = async () => (await api.rest("GET", "/api/demand")).json();
    const minute = async () => {
      await runNodes(curio, h.world.rentals, h.clock.now());
      await h.tick(60);
    };
    const until = async (condition, minutes) => {
      for (let left = minutes; !(await condition()); left--) {
        expect(left, `${condition}`).toBeGreaterThan(0);
        await minute();
      }
    };
    const nodes = () =>
      curio.sql(`SELECT m.id, machine_name AS name, unschedulable AS cordoned,
        (SELECT count(*)::int FROM harmony_task WHERE owner_id = m.id) AS owned
        FROM harmony_machines m JOIN harmony_machine_details ON machine_id = m.id ORDER BY 2`);
    const atDestroy = [];
    h.network.intercept("destroy", async ({ call, forward }) => {
      atDestroy.push((await nodes()).find(({ name }) => name === `C.${call.id}`));
      return forward();
    });

    const seed_epoch = chainHeight(h.clock.now(), "mainnet") - 3;
    await curio.insert("sectors_sdr_pipeline", { after_sdr: true, after_tree_r: true, seed_epoch }, SECTORS);
    await minute();
    expect(h.ctx.config.mode).toBe("live");
    expect(await curio.sql("SELECT FROM harmony_task")).toEqual([]);
    expect(await flags()).toMatchObject({
      pending: SECTORS,
      demand_queued: true,
      workers_dead: true,
      active: false,
    });

    await until(async () => (await flags()).running > 0, 10);
    await until(async () => (await h.instances()).every(({ state }) => state === "running"), 5);
    const rented = h.world.rentals.map(({ id }) => id);
    expect(rented.length).toBeGreaterThan(1);
    for (const { vastId, workerId } of await h.instances()) expect(workerId).toMatch(`@127.0.0.1:${vastId}`);
    expect(await flags()).toMatchObject({ workers_dead: false, alive_workers: rented.length });

    await until(async () => (await flags()).pending + (await flags()).running === 0, 30);
    expect(await curio.sql("SELECT FROM sectors_sdr_pipeline WHERE after_porep")).toHaveLength(SECTORS);

    // One node takes other work in the moment before it sees its cordon, and must be left to finish it.
    const isUp = ({ name }) => h.world.rentals.some(({ id }) => name === `C.${id}`);
    await until(async () => (await nodes()).some((node) => node.cordoned && isUp(node)), 10);
    const busy = (await nodes()).find((node) => node.cordoned && isUp(node));
    await curio.insert("harmony_task", {
      name: "SendMessage",
      owner_id: busy.id,
      posted_time: h.clock.now(),
    });
    for (let minutes = 0; minutes < 8; minutes++) await minute();
    expect(h.world.rentals.map(({ id }) => `C.${id}`)).toEqual([busy.name]);

    await curio.sql("DELETE FROM harmony_task");
    await until(() => h.world.rentals.length === 0, 5);
    expect(atDestroy).toMatchObject(rented.map(() => ({ cordoned: true, owned: 0 })));
    expect(h.network.callsTo("create")).toHaveLength(rented.length);
    expect((await h.alerts()).filter(({ severity }) => severity !== "info")).toEqual([]);
  });
});
