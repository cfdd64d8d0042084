import { expect, it } from "vitest";
import { ORIGINS } from "@/sim/virtual/network";
import { testApi } from "@/test/api";
import { createHarness, scripts } from "@/test/harness";

const entry = (runner_id, label, state = "running") => ({
  uuid: `old-${runner_id}`,
  label,
  runner_id,
  state,
  min_rate: 40,
});

/** Two machines that vast-manager rented: one at work, and one still downloading. */
async function setUp() {
  const h = await createHarness({ settings: { allow_tokenless_workers: true, min_instances: 0 } });
  const working = h.world.addForeignInstance(null);
  h.clock.advance(60 * 60_000);
  const starting = h.world.addForeignInstance("prover-b");
  await h.tick(15 * 60);
  const status = [
    entry(41, "C.8000", "killed"),
    entry(12, "prover-b", "registered"),
    entry(7, `C.${working.id}`),
  ];
  const takeOver = (input) => testApi(h.ctx).trpc.readiness.takeOver(input);
  return { h, working, starting, status, takeOver };
}

it("adopts running workers as they stand, and issues new runner ids above the old", async () => {
  const { h, working, starting, status, takeOver } = await setUp();
  const bad_hosts = '[{"machine_id":"31","reason":"slow disk"},{"machine_id":"the blue one"}]';
  const input = { status: JSON.stringify(status), bad_hosts };

  const preview = await takeOver({ ...input, preview: true });
  expect((await h.instances()).some(({ managed, workerUuid }) => managed || workerUuid)).toBe(false);
  expect(await takeOver(input)).toEqual(preview);
  expect(preview).toMatchObject({
    banned_hosts: [31],
    last_runner_id: 41,
    notes: [expect.stringContaining("the blue one")],
  });

  expect(await h.instances()).toMatchObject([
    { vastId: working.id, managed: true, state: "running", workerUuid: "old-7", runnerId: 7 },
    {
      vastId: starting.id,
      managed: true,
      state: "parameters",
      workerUuid: "old-12",
      runnerId: 12,
      readyAt: null,
    },
  ]);
  expect(working.authorizedKeys).toContain(h.ctx.ssh.publicKey);
  expect(await h.db.ban.findMany()).toMatchObject([{ hostId: 31, reason: "From vast-manager: slow disk" }]);
  const reply = await h.network.fetch(`${ORIGINS.worker}/runner-id?uuid=old-12`);
  expect(await reply.json()).toEqual({ runner_id: 12 });

  h.world.options.startupMinutes = 5;
  await h.set({ min_instances: 3 });
  await h.runUntil(async () => (await h.instances())[2]?.runnerId, 10);
  expect((await h.instances())[2].runnerId).toBe(42);
  expect(h.world.state.events.filter(({ kind }) => kind !== "create")).toEqual([]);
});

it("changes nothing when it is repeated, or when either reply is unreadable", async () => {
  const { h, status, takeOver } = await setUp();
  await expect(takeOver({ status, bad_hosts: "[{" })).rejects.toThrow(
    "The /bad-host reply is not whole JSON",
  );
  expect((await h.instances()).some(({ managed }) => managed)).toBe(false);

  await takeOver({ status, bad_hosts: [{ machine_id: "31" }] });
  const books = async () => [await h.actions(), await h.db.stateChange.findMany(), await h.db.ban.findMany()];
  const before = await books();
  expect(await takeOver({ status, bad_hosts: [{ machine_id: "31" }] })).toMatchObject({
    banned_hosts: [],
    notes: [],
  });
  expect(await books()).toEqual(before);
});

it("says what it leaves out, and what needs a look", async () => {
  const { h, working, takeOver } = await setUp();
  h.world.addForeignInstance("prover-b");
  await h.set({ allow_tokenless_workers: false });
  await h.tick();
  h.network.intercept("ssh_key", scripts.reply(400, { success: false, msg: "no" }));

  const label = `C.${working.id}`;
  const { instances, notes } = await takeOver({
    status: [entry(1, label), entry(2, label), entry(3, "prover-b"), entry(4, "C.123")],
  });
  expect(instances).toMatchObject([{ vast_id: working.id, runner_id: 2 }]);
  expect(notes).toEqual([
    "C.123 (runner 4) is left out: vast.ai lists no such instance.",
    "prover-b (runner 3) is left out: several instances have that label.",
    `${label} (runner 1) is left out: its instance has registered again since.`,
    expect.stringContaining("allow_tokenless_workers"),
    expect.stringContaining("without our SSH key"),
  ]);
});
