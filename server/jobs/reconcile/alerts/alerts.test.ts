import { describe, expect, it } from "vitest";
import { reject } from "@/server/actions/approvals";
import { deliverAlerts } from "@/server/alerts/deliver";
import { BARE_READING } from "@/server/demand/types";
import { actionsOf, openAlert, quickHarness } from "@/test/fleet";

const HOOK = "http://hook.invalid";
const BUSY = {
  id: "mine",
  name: "mine",
  alive: true,
  cordoned: false,
  jobTypes: null,
  jobsHeld: 1,
  completedLast15m: 0,
  failedLast15m: 0,
};

/** `pages` is all that the operator's webhook has been told. */
async function withWebhook(options) {
  const h = await quickHarness(options);
  const pages: string[] = [];
  Object.assign(h.ctx.config.alerts, { webhookUrl: HOOK, webhookSecret: "a-signing-secret" });
  h.network.mount(HOOK, async (request) => {
    const { type, data } = await request.json();
    pages.push(`${type.replace("alert.", "")} ${data.kind} ${data.severity}`);
    return new Response();
  });
  async function pagesAfter(...minutes: number[]) {
    for (const each of minutes) {
      await h.tick(each * 60);
      await deliverAlerts(h.ctx);
    }
    return pages;
  }
  return { h, pagesAfter };
}

/** A queue that reads as `queue.reading` says, and cannot be read while that is null. Nothing is rented for it. */
async function withQueue(reading) {
  const queue = { reading };
  async function read() {
    if (!queue.reading) throw new Error("The queue is down");
    return { ...BARE_READING, pending: 0, ...queue.reading };
  }
  const demand = { troubleshooting: "", cordonDelaySeconds: 0, read, close: async () => {} };
  return { queue, ...(await withWebhook({ demand, settings: { autonomy: "observe" } })) };
}

describe("the operator is told", () => {
  it("nothing of a cold start that takes as long as a real one", async () => {
    const { h, pagesAfter } = await withWebhook({
      settings: { startup_minutes: 50 },
      world: { startupMinutes: 50 },
    });
    h.world.addJobs(59);
    await pagesAfter(1);
    expect(await openAlert(h, "workers_dead")).toMatchObject({ severity: "info" });
    expect(await pagesAfter(...Array(12).fill(5))).toEqual([]);
    expect(h.world.jobsLeft).toBeLessThan(59);
  });

  it("when jobs have waited five minutes with no machine on its way", async () => {
    const { queue, pagesAfter } = await withQueue({ pending: 59 });
    expect(await pagesAfter(1, 4)).toEqual([]);
    expect(await pagesAfter(2)).toEqual(["raised workers_dead critical"]);
    queue.reading = {};
    expect((await pagesAfter(1, 2)).at(-1)).toBe("cleared workers_dead critical");
  });

  it("of a request that waits, once, and when it is answered", async () => {
    const { h, pagesAfter } = await withWebhook({ settings: { autonomy: "approve", min_instances: 2 } });
    expect(await pagesAfter(1, 1, 1)).toEqual(["raised approval_waiting warning"]);
    const [request] = await actionsOf(h, "rent", "awaiting_approval");
    await reject(h.ctx, request.id, "operator");
    expect((await pagesAfter(1, 2)).slice(1)).toEqual(["cleared approval_waiting warning"]);
  });

  it("of low credit, although the instances that use it up are not ours", async () => {
    const { h, pagesAfter } = await withWebhook({ world: { downloadGb: 0 } });
    h.world.addForeignInstance("another tool's");
    expect(await pagesAfter(6)).toEqual([]);
    const [{ dollarsPerHour }] = await h.instances();
    for (const hours of [6, 1, 100, 100]) {
      h.world.state.creditDollars = hours * dollarsPerHour;
      await pagesAfter(6);
    }
    expect(await pagesAfter()).toEqual([
      "raised low_credit warning",
      "raised low_credit critical",
      "cleared low_credit critical",
    ]);
  });

  const working = {
    pending: 8,
    running: 1,
    completedLast15m: 3,
    workers: [{ ...BUSY, completedLast15m: 3 }],
  };

  it.each([
    ["wait_target", { oldestPendingSeconds: 7_200 }, { oldestPendingSeconds: 7_260 }],
    ["retries_exhausted", { exhaustedJobs: 0 }, { exhaustedJobs: 2 }],
  ])("of %s, and when it is over", async (kind, sound, troubled) => {
    const { queue, pagesAfter } = await withQueue({ ...working, ...sound });
    expect(await pagesAfter(1)).toEqual([]);
    queue.reading = { ...working, ...troubled };
    await pagesAfter(1, 1);
    queue.reading = { ...working, ...sound };
    expect(await pagesAfter(1, 2)).toEqual([`raised ${kind} warning`, `cleared ${kind} warning`]);
  });

  it("when workers hold jobs for half an hour and finish none", async () => {
    const { queue, pagesAfter } = await withQueue({ ...working, completedLast15m: 0, workers: [BUSY] });
    expect(await pagesAfter(1, 28)).toEqual([]);
    await pagesAfter(3);
    queue.reading = working;
    expect(await pagesAfter(1, 2)).toEqual([
      "raised nothing_finishing critical",
      "cleared nothing_finishing critical",
    ]);
  });

  it("when nothing finishes on machines that only count as alive because the queue lists no workers", async () => {
    const { h, queue, pagesAfter } = await withQueue({ completedLast15m: 0 });
    await h.set({ autonomy: "auto", min_instances: 1 });
    await h.runUntil(async () => (await h.instances())[0]?.state === "running", 15);
    queue.reading = { pending: 1, completedLast15m: 0 };
    expect(await pagesAfter(1, 31)).toContain("raised nothing_finishing critical");
  });

  it("of an outage of the queue, and of nothing that the outage hides", async () => {
    const { queue, pagesAfter } = await withQueue({ ...working, completedLast15m: 0, workers: [BUSY] });
    await pagesAfter(1);
    queue.reading = null;
    expect(await pagesAfter(5, 1)).toEqual([]);
    expect(await pagesAfter(15, 15)).toEqual(["raised stale_demand critical"]);
  });
});

it("tells the operator once of paused queues, and again when they are resumed", async () => {
  const paused = (name) => ({
    code: "paused",
    status: "warn",
    message: `${name} is paused.`,
    fix: "Resume it.",
  });
  const { h, queue, pagesAfter } = await withQueue({ notices: [paused("a"), paused("b")] });
  expect(await pagesAfter(1, 1)).toEqual(["raised queue_setup warning"]);
  expect(await h.db.alert.findMany()).toMatchObject([{ detail: "a is paused. b is paused. Resume it." }]);
  queue.reading = {};
  expect(await pagesAfter(10, 10)).toEqual(["raised queue_setup warning", "cleared queue_setup warning"]);
});
