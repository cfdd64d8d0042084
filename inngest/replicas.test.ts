import { expect, it } from "vitest";
import { SANDBOX_SETTINGS } from "@/sim/sandbox/settings";
import { startWithInngest, until } from "@/test/inngest-installation";
import { describePostgres } from "@/test/postgres";

describePostgres("two replicas behind one Inngest server", (server) => {
  it("rent each machine once, within vast.ai's limits, and run one agent at a time", async () => {
    const databaseUrl = await server.createEmptyDatabase();
    const { world, network, api, ctx, calls, startJobs } = await startWithInngest({
      replicas: 2,
      databaseUrl,
    });
    const { db } = ctx;
    await api("PATCH", "/api/settings", { ...SANDBOX_SETTINGS, max_instances: 2, debounce_seconds: 1 });
    world.addJobs(5_000);
    startJobs();

    for (const text of ["First.", "Second."]) {
      await api("POST", "/api/agent/message", { text });
      await until(async () => (await db.trigger.count({ where: { kind: "message", runId: null } })) === 0);
    }
    await until(async () => (await db.action.count({ where: { kind: "rent", status: "done" } })) === 2);

    expect(Math.min(...calls)).toBeGreaterThan(0);
    expect(world.rentals).toHaveLength(2);
    expect(network.callsTo("vast").filter(({ status }) => status === 429)).toEqual([]);
    const rentals = await db.action.findMany({ where: { kind: "rent", status: "done" } });
    const runs = await db.agentRun.findMany({ orderBy: { id: "asc" } });
    expect(new Set([...rentals, ...runs].map(({ driver }) => driver))).toEqual(new Set(["inngest"]));
    expect(runs.length).toBeGreaterThan(1);
    for (const [index, run] of runs.slice(1).entries())
      expect(run.startedAt.getTime()).toBeGreaterThanOrEqual(runs[index].finishedAt.getTime());
  });
});
