import { describe, expect, it, onTestFinished, vi } from "vitest";
import { after, SECOND_MS } from "@/server/core/clock";
import { updateSettings } from "@/server/settings/update";
import { VirtualClock } from "@/sim/virtual/clock";
import { testCore } from "@/test/database";
import { startDispatcher } from "./dispatcher";
import { GRACE_MS, Handover, noteInngestCall } from "./handover";
import { NUDGE_GAP_MS, startTicker } from "./ticker";

const START = new Date("2026-03-02T12:00:00Z");

async function setUp() {
  const clock = new VirtualClock(START);
  const stopping = new AbortController();
  const ctx = await testCore({ clock });
  return {
    ctx,
    stopping,
    seconds: () => Math.floor((clock.now().getTime() - START.getTime()) / SECOND_MS),
    pass: (seconds: number) => clock.sleep(seconds * SECOND_MS),
    keep(loop) {
      onTestFinished(() => {
        stopping.abort();
        return loop.stopped;
      });
      return loop;
    },
  };
}

describe("the ticker", () => {
  async function startTicking(reconcile = async () => true) {
    const stage = await setUp();
    const ticks: number[] = [];
    const ticker = startTicker(stage.ctx, stage.stopping.signal, () => {
      ticks.push(stage.seconds());
      return reconcile();
    });
    return { ...stage, ticks, ticker: stage.keep(ticker) };
  }

  it("keeps its pace when a tick fails", async () => {
    const { ticks, pass } = await startTicking(() => Promise.reject(new Error("broken")));
    await pass(65);
    expect(ticks).toEqual([0, 20, 40, 60]);
  });

  it("takes up a shorter tick_seconds without waiting out the longer one", async () => {
    const { ctx, ticks, pass } = await startTicking();
    await updateSettings(ctx, { tick_seconds: 3600 }, "operator");
    await pass(30.5);
    await updateSettings(ctx, { tick_seconds: 5 }, "operator");
    await pass(11);
    expect(ticks).toEqual([0, 31, 36, 41]);
  });

  it("answers a nudge at once, and a storm of them only every few seconds", async () => {
    const { ticks, ticker, pass } = await startTicking();
    await pass(10);
    for (let nudge = 0; nudge < 80; nudge++) {
      ticker.wake();
      await pass(0.1);
    }
    await pass(10);
    expect(ticks).toEqual([0, ...[0, 1, 2, 3].map((n) => 10 + (n * NUDGE_GAP_MS) / SECOND_MS)]);
  });

  it("tries more often while another replica holds the lease", async () => {
    const reconcile = vi
      .fn()
      .mockResolvedValueOnce(false)
      .mockResolvedValueOnce(false)
      .mockResolvedValue(true);
    const { ticks, pass } = await startTicking(reconcile);
    await pass(35);
    expect(ticks).toEqual([0, 5, 10, 30]);
  });
});

/** A queue of rows in memory. Running one takes `seconds`, and `take` is Inngest doing so. */
async function startQueue({ remote = null, laneWidth = 2 } = {}) {
  const stage = await setUp();
  const rows = new Map();
  const started: [id: number, seconds: number][] = [];
  const queue = {
    name: "action",
    laneWidth,
    waiting: async () => [...rows.values()],
    async run(_ctx, id) {
      const row = rows.get(id);
      started.push([id, stage.seconds()]);
      if (row.throws) throw new Error("broken");
      rows.delete(id);
      await stage.pass(row.seconds);
    },
  };
  const handover = remote && new Handover(stage.ctx, remote);
  await handover?.register();
  const dispatcher = stage.keep(startDispatcher(stage.ctx, stage.stopping.signal, queue, handover));
  const add = (id, { lane = "rent", inSeconds = 0, seconds = 0, throws = false, nudge = true } = {}) => {
    rows.set(id, { id, lane, seconds, throws, dueAt: after(stage.ctx.clock.now(), inSeconds * SECOND_MS) });
    if (nudge) dispatcher.wake();
  };
  const take = (id) => rows.delete(id) && noteInngestCall(stage.ctx);
  const alerts = () => stage.ctx.db.alert.findMany({ where: { clearedAt: null } });
  return { ...stage, add, take, started, dispatcher, handover, alerts };
}

describe("a dispatcher", () => {
  it("makes work wait only behind its own lane", async () => {
    const { add, started, pass } = await startQueue();
    for (const id of [1, 2, 3]) add(id, { seconds: 10 });
    await pass(2);
    add(4, { lane: "destroy" });
    await pass(10);
    expect(started).toEqual([
      [1, 0],
      [2, 0],
      [4, 2],
      [3, 10],
    ]);
  });

  it("starts work when it falls due, and finds work whose nudge was lost", async () => {
    const { add, started, pass } = await startQueue();
    add(1, { inSeconds: 7 });
    await pass(8);
    add(2, { nudge: false });
    await pass(2.1);
    expect(started).toEqual([
      [1, 7],
      [2, expect.any(Number)],
    ]);
  });

  it("tries a job that throws again, but not in a tight loop", async () => {
    const { add, started, pass } = await startQueue();
    add(1, { throws: true });
    await pass(10);
    expect(started.length).toBeGreaterThan(3);
    expect(started.length).toBeLessThanOrEqual(10);
  });

  it("stops by starting nothing more and waiting for what runs", async () => {
    const { add, started, pass, stopping, dispatcher, seconds } = await startQueue({ laneWidth: 1 });
    add(1, { seconds: 10 });
    add(2);
    await pass(1);
    stopping.abort();
    await dispatcher.stopped;
    expect([seconds(), started]).toEqual([10, [[1, 0]]]);
  });
});

describe("with Inngest", () => {
  const GRACE_SECONDS = GRACE_MS / SECOND_MS;
  const newRemote = () => ({ register: vi.fn(async () => {}), send: vi.fn(async () => {}) });

  it("due work is offered once, and left to it", async () => {
    const remote = newRemote();
    const { add, take, started, pass, alerts } = await startQueue({ remote });
    add(1, { inSeconds: 3 });
    await pass(2);
    expect(remote.send).not.toHaveBeenCalled();
    await pass(4);
    await take(1);
    await pass(30);
    expect(remote.send.mock.calls).toEqual([["action", [expect.objectContaining({ id: 1, lane: "rent" })]]]);
    expect([started, await alerts()]).toEqual([[], []]);
  });

  it.each([
    ["takes events and runs nothing", async () => {}, GRACE_SECONDS],
    ["hangs", () => new Promise(() => {}), GRACE_SECONDS],
    ["refuses connections", () => Promise.reject(new Error("ECONNREFUSED")), 1],
  ])("the process does the work, with an alert, while it %s", async (_, send, afterSeconds) => {
    const remote = { ...newRemote(), send };
    const { ctx, add, started, pass, alerts, handover } = await startQueue({ remote });
    add(1);
    await pass(20);
    add(2);
    await pass(1);
    expect(started).toEqual([
      [1, expect.toSatisfy((seconds) => seconds <= afterSeconds)],
      [2, 20],
    ]);
    expect(await alerts()).toMatchObject([{ kind: "inngest_down" }]);
    await handover.register();
    expect(remote.register).toHaveBeenCalledTimes(2);

    remote.send = async () => {};
    await noteInngestCall(ctx);
    add(3);
    await pass(5);
    expect([started.length, await alerts()]).toEqual([2, []]);
  });

  it("work that is still due is offered again before the process does it", async () => {
    const remote = newRemote();
    const { add, started, pass } = await startQueue({ remote });
    add(1);
    await pass(GRACE_SECONDS - 1);
    expect([remote.send.mock.calls.length, started]).toEqual([3, []]);
  });

  it("the alert gives the reason that registering failed", async () => {
    const remote = { ...newRemote(), register: () => Promise.reject(new Error("wrong signing key")) };
    const { add, started, pass, alerts } = await startQueue({ remote });
    add(1);
    await pass(GRACE_SECONDS + 2);
    expect(started).toHaveLength(1);
    expect(await alerts()).toMatchObject([{ detail: expect.stringContaining("wrong signing key") }]);
  });

  it("a backlog that it is working through is helped with, and pages nobody", async () => {
    const { add, take, started, pass, alerts } = await startQueue({ remote: newRemote() });
    add(1);
    add(2);
    await pass(5);
    await take(1);
    await pass(GRACE_SECONDS);
    expect([started, await alerts()]).toEqual([[[2, GRACE_SECONDS]], []]);
  });
});
