import { parse } from "csv-parse/sync";
import { expect, it } from "vitest";
import { approve, reject } from "@/server/actions/approvals";
import { ask, inState, quickHarness } from "@/test/fleet";
import { listActions } from "./actions";
import { actionsCsv } from "./actions-csv";
import { costsReport } from "./costs";
import { fleetReport } from "./fleet";

it("counts each change to the bill once, gives a job one cost, and finds all that a row shows", async () => {
  const h = await quickHarness({ settings: { autonomy: "approve", min_instances: 3, max_instances: 3 } });
  const find = async (filter) => (await listActions(h.ctx, { ...filter, limit: 100 })).actions;
  await h.tick();
  const [proposal] = await h.actions();
  await approve(h.ctx, proposal.id, "operator:night shift");
  h.world.addJobs(2_000);
  await h.runUntil(async () => (await inState(h, "running")).some((each) => each.jobsCompleted > 1), 30, 100);
  await ask(h, "operator", { kind: "rent", count: 1 });
  await ask(h, "agent", { kind: "set_capacity", minInstances: 3, minutes: 30 });
  await h.set({ max_instances: 2 });
  await h.runUntil(async () => (await inState(h, "gone")).length === 1, 30, 100);

  expect(await find({ kind: "drain" })).toHaveLength(1);
  const fleet = await fleetReport(h.ctx);
  const rows = parse(await new Response(actionsCsv(h.ctx, {})).text(), { bom: true, columns: true });
  const sum = rows.reduce((total, row) => total + Number(row.dollars_per_hour), 0);
  expect(sum).toBeCloseTo(fleet.dollars_per_hour);

  const worked = fleet.instances.find((each) => each.jobs_completed > 0);
  const booked = (await costsReport(h.ctx, "2026-03")).machines.find(({ id }) => id === worked.id);
  expect(worked.spent_per_job).toBeCloseTo(booked.dollars / booked.jobs, 6);

  for (const { id, summary } of await find({}))
    for (const search of [summary.toUpperCase(), `#${id}`, `request ${id}`])
      expect(
        (await find({ search })).map((row) => row.id),
        search,
      ).toContain(id);
  expect(await find({ search: "Night Shift" })).toMatchObject([{ id: proposal.id }]);
  expect(await find({ search: "Reboot instance" })).toEqual([]);
  expect(await find({ actor: "operator" })).toContainEqual(expect.objectContaining({ id: proposal.id }));
});

it("rejects the proposal that has replaced the one named, only when asked to", async () => {
  const h = await quickHarness({ settings: { autonomy: "approve", min_instances: 1 } });
  await h.tick();
  await h.set({ min_instances: 2 });
  await h.tick();
  const [old, newer] = await h.actions();
  await expect(reject(h.ctx, old.id, "operator")).rejects.toMatchObject({ status: 409 });
  expect(await reject(h.ctx, old.id, "operator", "No", true)).toMatchObject({
    id: newer.id,
    status: "rejected",
  });
});
