import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { after, MINUTE_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { createCurio } from "@/test/curio";
import { describePostgres } from "@/test/postgres";
import { demandFlags } from "../flags";
import { parseCurioUrl } from "./address";
import { chainHeight } from "./chain";
import { connectToCurio } from "./connection";
import { curioSource } from "./source";

const NOW = new Date("2026-03-02T12:00:00Z");
const HEIGHT = 5_804_880;
const ago = (minutes) => after(NOW, -minutes * MINUTE_MS);

function open(url) {
  const source = curioSource(url);
  onTestFinished(() => source.close());
  return source;
}

const read = (url) => open(url).read(NOW, DEFAULT_SETTINGS);
const failureOf = (promise) => promise.then(() => "it succeeded", describeError);
const flagsOf = (reading) => demandFlags({ reading, stale: false }, 0);

function attempt(task_id, endedMinutesAgo, fields = {}) {
  const work_end = ago(endedMinutesAgo);
  const times = { posted: ago(endedMinutesAgo + 10), work_start: work_end, work_end };
  return { task_id, name: "PoRep", completed_by_host_and_port: "a:1", result: true, ...times, ...fields };
}

it("works out the chain's height from the time", () => {
  expect(chainHeight(new Date("2020-08-24T22:00:59Z"), "mainnet")).toBe(1);
  expect(chainHeight(new Date("2022-11-01T18:14:00Z"), "calibration")).toBe(2);
  expect(chainHeight(NOW, "mainnet")).toBe(HEIGHT);
});

describePostgres("Curio's database", (server) => {
  it("counts ready sectors as waiting although Curio has made no task for them", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 43 }, 50);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 3 });
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 99, failed: true });
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 99, after_porep: true });
    await curio.insert("sectors_snap_pipeline", { after_encode: true }, 8);
    await curio.insert("sectors_snap_pipeline", { after_encode: true, failed: true });

    const reading = await read(curio.url);
    expect(reading).toMatchObject({ pending: 59, running: 0, oldestPendingSeconds: 1_200, workers: [] });
    expect(reading.queue).toMatchObject([
      { type: "PoRep", pending: 51 },
      { type: "UpdateProve", pending: 8, oldestPendingSeconds: null },
      { type: "PSProve", pending: 0, followsCapacity: true },
    ]);
    expect(flagsOf(reading)).toMatchObject({ demandQueued: true, workersDead: true, active: false });
  });

  it("serves only the proofs in `queue_names`, and refuses a name that is no proof", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 43 }, 5);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT + 40 });
    await curio.insert("harmony_task", { name: "PoRep", posted_time: ago(2) });
    await curio.insert("sectors_snap_pipeline", { after_encode: true }, 2);

    const readOnly = (name) => open(curio.url).read(NOW, { ...DEFAULT_SETTINGS, queue_names: [name] });
    expect(await readOnly("UpdateProve")).toMatchObject({ pending: 2, upcoming: [] });
    expect(await readOnly("PoRep")).toMatchObject({ pending: 6, upcoming: [{ jobs: 1 }] });
    const rest = open(curio.url).read(NOW, DEFAULT_SETTINGS, { pool: "default", except: ["PoRep"] });
    expect(await rest).toMatchObject({ pending: 2, upcoming: [] });
    expect(await failureOf(readOnly("porep"))).toContain('Did you mean "PoRep"?');
  });

  it("counts a sector once when it has a task, and a task on a silent worker as waiting", async () => {
    const curio = await createCurio(server);
    const alive = await curio.addMachine({ host_and_port: "a:1", last_contact: ago(1), name: "C.1" });
    const silent = await curio.addMachine({ host_and_port: "b:1", last_contact: ago(4), name: "C.2" });
    const { id } = await curio.insert("harmony_task", { name: "PoRep", posted_time: ago(2) });
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 7, task_id_porep: id });
    await curio.insert("harmony_task", { name: "PoRep", posted_time: ago(90), owner_id: alive }, 3);
    await curio.insert("harmony_task", { name: "PoRep", posted_time: ago(30), owner_id: silent }, 2);
    await curio.insert("harmony_task", { name: "SendMessage", posted_time: ago(1), owner_id: alive });
    await curio.insert("harmony_task", { name: "bg:PShareRequest", posted_time: ago(1), owner_id: alive });
    await curio.insert("harmony_task", { name: "WdPost", posted_time: ago(200) });

    const reading = await read(curio.url);
    expect(reading).toMatchObject({ pending: 3, running: 3, oldestPendingSeconds: 1_800 });
    expect(reading.workers).toMatchObject([
      { name: "C.1", alive: true, jobsHeld: 4 },
      { name: "C.2", alive: false, jobsHeld: 2 },
    ]);
  });

  it("does not take a node for a worker unless it can prove what waits", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 10 });
    await curio.addMachine({ host_and_port: "home:1", last_contact: NOW, tasks: "WdPost,SDR,PoRepBatch" });
    await curio.addMachine({ host_and_port: "snap:1", last_contact: NOW, tasks: "UpdateProve" });
    await curio.insert("harmony_machines", { host_and_port: "no-details-yet:1", last_contact: NOW });
    expect(flagsOf(await read(curio.url))).toMatchObject({ workersDead: true, aliveWorkers: 1 });

    await curio.addMachine({ host_and_port: "prover:1", last_contact: NOW, tasks: "PoRep" });
    expect(flagsOf(await read(curio.url))).toMatchObject({ workersDead: false, aliveWorkers: 2 });
  });

  it("takes a node that buys its proofs for a worker only once it has proved one itself", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 10 });
    await curio.addMachine({
      host_and_port: "a:1",
      last_contact: NOW,
      tasks: "PSPutVanilla,UpdateProve,PoRep",
    });
    expect(flagsOf(await read(curio.url))).toMatchObject({ workersDead: true, aliveWorkers: 0 });

    await curio.insert("harmony_task_history", attempt(1, 40));
    expect((await read(curio.url)).workers).toMatchObject([{ jobTypes: ["PoRep"] }]);
  });

  it("credits results to the machine last heard at their address, and no preemption as a failure", async () => {
    const curio = await createCurio(server);
    await curio.addMachine({ host_and_port: "a:1", last_contact: NOW });
    await curio.addMachine({ host_and_port: "a:1", last_contact: ago(8) });
    await curio.insert("harmony_task_history", attempt(1, 5), 4);
    await curio.insert("harmony_task_history", attempt(2, 40), 3);
    await curio.insert("harmony_task_history", attempt(3, 61));
    await curio.insert(
      "harmony_task_history",
      attempt(4, 5, { result: false, err: "GPU proving failed" }),
      2,
    );
    await curio.insert("harmony_task_history", attempt(5, 5, { result: false, err: "preempted" }));
    await curio.insert("harmony_task_history", attempt(6, 5, { name: "SDR" }));
    await curio.insert("harmony_task_history", attempt(7, 5, { completed_by_host_and_port: "destroyed:1" }));

    expect(await read(curio.url)).toMatchObject({
      completedLast15m: 5,
      completedLastHour: 8,
      workers: [
        { completedLast15m: 4, failedLast15m: 2 },
        { completedLast15m: 0, failedLast15m: 0 },
      ],
    });
  });

  it("looks ahead to sectors that wait for their seed", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT + 150 }, 12);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 2 });
    await curio.insert("sectors_sdr_pipeline", { after_sdr: true, after_tree_r: true }, 2);
    await curio.insert("sectors_sdr_pipeline", { after_sdr: false }, 3);

    expect(await read(curio.url)).toMatchObject({
      pending: 0,
      oldestPendingSeconds: null,
      upcoming: [
        { inSeconds: 30, jobs: 1 },
        { inSeconds: 76.5 * 60, jobs: 12 },
      ],
      pipeline: [
        { pipeline: "sealing", stage: "sdr", jobs: 3 },
        { pipeline: "sealing", stage: "precommit", jobs: 2 },
        { pipeline: "sealing", stage: "wait_seed", jobs: 13 },
      ],
    });
  });

  it("gives each provable sector its earliest deadline, less the time to submit the proof", async () => {
    const curio = await createCurio(server);
    const ready = { seed_epoch: HEIGHT - 10 };
    await curio.insert("sectors_sdr_pipeline", { ...ready, sector_number: 101, start_epoch: HEIGHT + 9_000 });
    await curio.insert("sectors_sdr_initial_pieces", {
      sector_number: 101,
      direct_start_epoch: HEIGHT + 480,
    });
    await curio.insert("sectors_sdr_initial_pieces", {
      sector_number: 101,
      f05_deal_start_epoch: HEIGHT + 240,
    });
    await curio.insert("sectors_sdr_pipeline", { ...ready, start_epoch: HEIGHT + 600 }, 2);
    await curio.insert("sectors_snap_pipeline", { after_encode: true, sector_number: 101 });
    await curio.insert("sectors_snap_initial_pieces", {
      sector_number: 101,
      direct_start_epoch: HEIGHT + 40,
    });
    // Already missed, a month away, and not yet provable: no machine helps any of these.
    await curio.insert("sectors_sdr_pipeline", { ...ready, start_epoch: HEIGHT - 1 });
    await curio.insert("sectors_sdr_pipeline", { ...ready, start_epoch: HEIGHT + 86_000 });
    await curio.insert("sectors_sdr_pipeline", { start_epoch: HEIGHT + 100 });

    expect((await read(curio.url)).deadlines).toEqual([
      { inSeconds: 0, jobs: 1 },
      { inSeconds: 1.5 * 3_600, jobs: 1 },
      { inSeconds: 4.5 * 3_600, jobs: 2 },
    ]);
  });

  it("tells sectors whose retries ran out from those sent to the market, and counts neither", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 500, task_id_porep: 777 }, 3);
    await curio.insert("sectors_snap_pipeline", { after_encode: true, task_id_prove: 778 });
    await curio.insert("proofshare_client_requests", { sector_num: 1, request_type: "porep" });
    expect(await read(curio.url)).toMatchObject({ pending: 0, exhaustedJobs: 3, oldestPendingSeconds: null });
  });

  it("counts proofshare rows with and without a task once each", async () => {
    const curio = await createCurio(server);
    await curio.sql("UPDATE proofshare_meta SET enabled = true");
    const { id } = await curio.insert("harmony_task", { name: "PSProve", posted_time: ago(1) });
    await curio.insert("proofshare_queue", { obtained_at: ago(2), compute_task_id: id });
    await curio.insert("proofshare_queue", { obtained_at: ago(5) }, 7);
    await curio.insert("proofshare_queue", { obtained_at: ago(50), compute_done: true });

    const reading = await read(curio.url);
    expect(reading).toMatchObject({ pending: 8, followsCapacity: true });
    expect(reading.queue[2]).toMatchObject({ pending: 8, oldestPendingSeconds: 300, followsCapacity: true });
  });

  it("reads a cluster from before names, cordons, deadlines, snap deals, proofshare and time zones", async () => {
    const curio = await createCurio(server);
    await curio.addMachine({ host_and_port: "a:1", last_contact: ago(1) });
    await curio.insert("harmony_task", { name: "PoRep", posted_time: ago(10) });
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: HEIGHT - 5 });
    await curio.sql(`
      DROP TABLE proofshare_queue, proofshare_meta, proofshare_client_requests, sectors_snap_initial_pieces;
      ALTER TABLE harmony_machines DROP unschedulable,
        ALTER last_contact TYPE timestamp USING last_contact AT TIME ZONE 'UTC';
      ALTER TABLE harmony_task ALTER posted_time TYPE timestamp USING posted_time AT TIME ZONE 'UTC';
      ALTER TABLE harmony_machine_details DROP machine_name;
      ALTER TABLE sectors_sdr_pipeline DROP start_epoch;
      ALTER TABLE sectors_snap_pipeline DROP failed`);

    const source = open(curio.url);
    expect(await source.read(NOW, DEFAULT_SETTINGS)).toMatchObject({
      pending: 2,
      oldestPendingSeconds: 600,
      workers: [{ name: null, alive: true, cordoned: false }],
    });
    expect(source.cordon).toBeUndefined();
    const findings = await source.inspect(new Date(), DEFAULT_SETTINGS);
    expect(findings.map(({ fix }) => fix)).toContain("Upgrade Curio to v1.24.4 or later.");
  });

  it("cordons with the manual's role, which can write nothing else", async () => {
    const curio = await createCurio(server);
    await curio.addMachine({ host_and_port: "a:1", last_contact: NOW });
    await curio.addMachine({ host_and_port: "a:1", last_contact: NOW });
    const url = await curio.createRole("reader");
    const source = open(url);
    const cordons = async () =>
      (await source.read(NOW, DEFAULT_SETTINGS)).workers.map((each) => each.cordoned);

    expect(await source.inspect(new Date(), DEFAULT_SETTINGS)).toEqual([]);
    await source.cordon("1@a:1", true);
    await source.cordon("2@another-address:1", true);
    await source.cordon("3@gone:1", true);
    expect(await cordons()).toEqual([true, false]);
    await source.cordon("1@a:1", false);
    expect(await cordons()).toEqual([false, false]);

    const connection = connectToCurio(parseCurioUrl(url));
    onTestFinished(() => connection.close());
    const rename = connection.transact((query) => query("UPDATE harmony_machines SET host_and_port = 'x'"), {
      write: true,
    });
    await expect(rename).rejects.toThrow("permission denied");
  });

  it("fails, and does not read zero, when it may not see a table that holds demand", async () => {
    const curio = await createCurio(server);
    const url = await curio.createRole("half_blind");
    await curio.sql("REVOKE SELECT ON sectors_sdr_pipeline FROM half_blind");
    expect(await failureOf(read(url))).toMatch("permission denied for table sectors_sdr_pipeline");
    expect(await open(url).inspect(new Date(), DEFAULT_SETTINGS)).toMatchObject([
      { status: "fail", fix: "Run `GRANT SELECT ON curio.sectors_sdr_pipeline TO half_blind;`" },
    ]);
    expect(await failureOf(read(`${url}?search_path=public`))).toMatch("no table public.harmony_task");
  });

  it("goes on without deal deadlines or the cordon where they are not granted, and says so", async () => {
    const curio = await createCurio(server);
    const source = open(await curio.createRole("modest"));
    await curio.sql(`REVOKE SELECT ON sectors_sdr_initial_pieces FROM modest;
      REVOKE UPDATE (unschedulable) ON harmony_machines FROM modest`);
    expect((await source.read(NOW, DEFAULT_SETTINGS)).pending).toBe(0);
    expect(source.cordon).toBeUndefined();

    for (const { fix } of await source.inspect(new Date(), DEFAULT_SETTINGS))
      await curio.sql(fix.split("`")[1]);
    expect(await source.inspect(new Date(), DEFAULT_SETTINGS)).toEqual([]);
    expect(source.cordon).toBeDefined();
  });

  it("notices a clock out of step and the wrong network", async () => {
    const curio = await createCurio(server);
    await curio.insert("sectors_sdr_pipeline", { seed_epoch: chainHeight(new Date(), "calibration") });
    const findings = await open(curio.url).inspect(after(new Date(), 10 * MINUTE_MS), DEFAULT_SETTINGS);
    expect(findings).toMatchObject([
      { status: "fail", message: expect.stringContaining("behind this machine's") },
      { status: "warn", fix: expect.stringContaining("curio_network") },
    ]);
  });

  it("reads past arrivals once per task, by the minute, without proofshare", async () => {
    const curio = await createCurio(server);
    await curio.insert("harmony_task_history", attempt(101, 50, { result: false, posted: ago(60) }), 3);
    await curio.insert("harmony_task_history", attempt(101, 20, { posted: ago(60) }));
    await curio.insert("harmony_task_history", attempt(102, 20, { name: "UpdateProve", posted: ago(59.5) }));
    await curio.insert("harmony_task_history", attempt(103, 20, { name: "PSProve" }));
    await curio.insert("harmony_task_history", attempt(104, 20, { posted: ago(500) }));
    await curio.insert("harmony_task", { name: "PoRep", posted_time: ago(3) });
    expect(await open(curio.url).pastArrivals(ago(120), NOW)).toEqual([
      { at: ago(60), jobs: 2 },
      { at: ago(3), jobs: 1 },
    ]);
  });

  it("moves on from a host that drops connections, and stays with the one that answers", async () => {
    const curio = await createCurio(server);
    let knocks = 0;
    const broken = createServer((socket) => {
      knocks++;
      socket.destroy();
    });
    await once(broken.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void broken.close());
    const first = `127.0.0.1:${broken.address().port}`;

    const source = open(curio.url.replace("@", `@${first},`));
    await source.read(NOW, DEFAULT_SETTINGS);
    await source.read(NOW, DEFAULT_SETTINGS);
    expect(knocks).toBe(1);
    const failure = await failureOf(read(`postgres://u:hunter2hunter2@${first}/db`));
    expect(failure).toMatch(`Curio's database could not be read: ${first}: `);
    expect(failure).not.toMatch("hunter2");
  });

  it("moves on from a host that stops answering on an open connection", async () => {
    const curio = await createCurio(server);
    const links = [];
    const proxy = createServer((near) => {
      const far = connect(Number(new URL(curio.url).port), "127.0.0.1");
      links.push(near, far);
      near.pipe(far).pipe(near);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const connection = connectToCurio(
      parseCurioUrl(curio.url.replace("@", `@127.0.0.1:${proxy.address().port},`)),
    );
    onTestFinished(() => {
      for (const socket of links) socket.destroy();
      proxy.close();
      return connection.close();
    });
    const ask = () => connection.transact((query) => query("SELECT 1 AS one"), { timeoutMs: 1_000 });

    await ask();
    expect(links).toHaveLength(2);
    for (const socket of links) socket.unpipe().on("error", () => {});
    expect(await ask()).toEqual([{ one: 1 }]);
  });

  it("repeats a reading that meets a serialization failure, but not for ever", async () => {
    const curio = await createCurio(server);
    const conflicts = (times) =>
      curio.sql(`ALTER SEQUENCE tries RESTART; UPDATE budget SET failures = ${times}`);
    await curio.sql(`
      CREATE SEQUENCE tries; CREATE TABLE budget AS SELECT 0 AS failures;
      CREATE FUNCTION conflict() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
        IF nextval('tries') <= (SELECT failures FROM budget) THEN
          RAISE 'Restart read required' USING ERRCODE = '40001';
        END IF;
        RETURN 1;
      END $$`);
    const connection = connectToCurio(parseCurioUrl(curio.url));
    onTestFinished(() => connection.close());
    const call = () => connection.transact((query) => query("SELECT conflict()"), { write: true });

    await conflicts(3);
    expect(await call()).toEqual([{ conflict: 1 }]);
    await conflicts(4);
    await expect(call()).rejects.toThrow("Restart read required");
  });

  it("gives up on a slow statement, and recovers after the server has restarted", async () => {
    const curio = await createCurio(server);
    const connection = connectToCurio(parseCurioUrl(curio.url));
    onTestFinished(() => connection.close());
    const slow = connection.transact((query) => query("SELECT pg_sleep(60)"), { timeoutMs: 200 });
    await expect(slow).rejects.toThrow(/timeout/);

    const source = open(curio.url);
    await source.read(NOW, DEFAULT_SETTINGS);
    await server.crash();
    expect(await failureOf(source.read(NOW, DEFAULT_SETTINGS))).toMatch("could not be read");
    await server.resume();
    expect((await source.read(NOW, DEFAULT_SETTINGS)).pending).toBe(0);
  });
});
