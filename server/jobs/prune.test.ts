import { expect, it } from "vitest";
import { DAY_MS } from "@/server/core/clock";
import { Prisma } from "@/server/db/types";
import { testCore } from "@/test/database";
import { prune } from "./prune";

async function addInstance({ db, clock }, state) {
  const at = clock.now();
  const times = { stateSince: at, rentedAt: at, bootedAt: at, progressAt: at, billedUntil: at };
  const { id: instanceId } = await db.instance.create({
    data: { managed: true, state, dollarsPerHour: 1, goneAt: state === "gone" ? at : null, ...times },
  });
  const asked = { instanceId, reason: "test" };
  await db.action.create({
    data: {
      ...asked,
      kind: "rent",
      status: "done",
      actor: "planner",
      args: {},
      evidence: {},
      createdAt: at,
      updatedAt: at,
    },
  });
  await db.diagnosis.create({
    data: {
      ...asked,
      requestedBy: "planner",
      requestedAt: at,
      finishedAt: at,
      finding: "healthy",
      evidence: ["log"],
    },
  });
  await db.logChunk.create({ data: { instanceId, source: "setup", text: "line", bytes: 4, at } });
  await db.stateChange.create({ data: { instanceId, state, at } });
  await db.registration.create({ data: { instanceId, withToken: true } });
  await db.spend.create({ data: { instanceId, day: "2026-03-02", working: 1 } });
  await db.ban.create({
    data: { hostId: instanceId, reason: "test", actor: "planner", createdAt: at, expiresAt: at },
  });
}

it("expires evidence, then logs, then the details of gone machines, and never the books", async () => {
  const core = await testCore();
  const { db } = core;
  await addInstance(core, "gone");
  await addInstance(core, "running");
  const start = core.clock.now().getTime();
  const countsOnDay = async (day: number) => {
    core.clock.set(new Date(start + day * DAY_MS));
    await prune(core);
    return {
      evidence: await db.diagnosis.count({ where: { evidence: { not: Prisma.DbNull } } }),
      logs: await db.logChunk.count(),
      details: [
        await db.diagnosis.count(),
        await db.ban.count(),
        await db.stateChange.count(),
        await db.registration.count(),
      ],
      books: [await db.action.count(), await db.instance.count(), await db.spend.count()],
    };
  };

  const whole = { evidence: 2, logs: 2, details: [2, 2, 2, 2], books: [2, 2, 2] };
  expect(await countsOnDay(6)).toEqual(whole);
  expect(await countsOnDay(8)).toEqual({ ...whole, evidence: 0 });
  expect(await countsOnDay(15)).toEqual({ ...whole, evidence: 0, logs: 0 });
  expect(await countsOnDay(5_000)).toEqual({ ...whole, evidence: 0, logs: 0, details: [0, 0, 1, 1] });
});
