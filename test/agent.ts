import { agentDueAt } from "@/server/agent/due";
import { pressButton, sendMessage } from "@/server/agent/inbox";
import { runAgent } from "@/server/agent/run";
import { readRun } from "@/server/agent/timeline";
import { createHarness, type HarnessOptions } from "./harness";
import { type Call, calls, latestResults, MockModel, type Reply } from "./model";

/** The harness with a mock model, and short ways to make the agent run. */
export async function createAgentHarness(options: HarnessOptions = {}) {
  const model = new MockModel();
  const h = await createHarness({
    ...options,
    world: { startupMinutes: 5, ...options.world },
    model: model.handle,
  });

  const runs = () => h.db.agentRun.findMany({ orderBy: { id: "asc" } });
  const lastRun = async () =>
    readRun(h.ctx, (await h.db.agentRun.findFirstOrThrow({ orderBy: { id: "desc" } })).id);

  /** Waits for the next run to be due, and runs it. Nothing else happens meanwhile, not even a tick. */
  async function nextRun(...replies: Reply[]) {
    model.willReply(...replies);
    h.clock.advance(Number(await agentDueAt(h.ctx)) - Number(h.clock.now()));
    await runAgent(h.ctx, "embedded");
    return lastRun();
  }

  async function press(...replies: Reply[]) {
    await pressButton(h.ctx);
    return nextRun(...replies);
  }

  async function tell(text: string, ...replies: Reply[]) {
    await sendMessage(h.ctx, text);
    return nextRun(...replies);
  }

  /** A run in which the model makes these calls. Gives the results that it was shown. */
  async function use(...list: Call[]) {
    await press(calls(...list));
    return latestResults(model.last);
  }

  /** Rents and starts machines that have work for hours. Gives their vast.ai ids. */
  async function busyFleet(machines: number) {
    await h.set({ min_instances: machines, max_instances: machines });
    h.world.addJobs(2_000);
    const working = () => h.db.instance.count({ where: { state: "running", jobsHeld: { gt: 0 } } });
    await h.runUntil(async () => (await working()) === machines, 30, 120);
    await h.tick(120);
    return (await h.instances()).map((instance) => instance.vastId as number);
  }

  return { h, model, runs, lastRun, nextRun, press, tell, use, busyFleet };
}
