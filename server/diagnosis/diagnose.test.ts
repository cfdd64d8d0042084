import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import type { Context } from "@/server/context";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import { pollDemand } from "@/server/demand/status";
import { readLogs, storeLog } from "@/server/instances/logs";
import { promptTokens } from "@/server/llm/tokens";
import type { ChatRequest } from "@/server/llm/types";
import { ProviderError } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";
import { updateSettings } from "@/server/settings/update";
import { generatePrivateKey } from "@/server/ssh/keys";
import { loadPrivateKey } from "@/server/ssh/load-key";
import type { SshResult } from "@/server/ssh/types";
import type { Scenario } from "@/sim/hosts/scenario";
import { type SshState, stage } from "@/sim/hosts/staged";
import { testApi } from "@/test/api";
import { type TestCore, testCore } from "@/test/database";
import { diagnoseNow, dueDiagnoses, requestDiagnoses, runDiagnosis } from "./diagnose";
import { lookUp } from "./evidence/vast";
import { latestDiagnoses } from "./latest";
import { saveLogs } from "./save-logs";

let core: TestCore;
beforeEach(async () => {
  core = await testCore();
});

const WORKING = { queue: { held: 10, completed: 12 } };
const SILENT = { queue: { silentMinutes: 4 } };

const configure = (patch: Partial<Settings>) => updateSettings(core, patch, "operator");

async function machine(scenario: Partial<Scenario>, ssh: SshState = "ok") {
  const { ctx, instance } = await stage(core, { name: "", truth: "", ...scenario }, ssh);
  const where = { id: instance.id };
  const self = {
    ctx,
    instance,
    row: () => core.db.instance.findUniqueOrThrow({ where }),
    set: (data: Partial<Instance>) => core.db.instance.update({ where, data }),
    async diagnose(afterMinutes = 0) {
      core.clock.advance(afterMinutes * MINUTE_MS);
      await pollDemand(ctx);
      return diagnoseNow(ctx, instance.id, "operator");
    },
    finding: async (afterMinutes = 0) => {
      const { finding, cause } = await self.diagnose(afterMinutes);
      return `${finding} ${cause}`;
    },
    /** Changes what SSH brings back. */
    alter(change: (result: SshResult & { ok: true }) => object | Promise<object>) {
      const { visit } = ctx.ssh;
      ctx.ssh = {
        ...ctx.ssh,
        async visit(request) {
          const result = await visit(request);
          return result.ok ? { ...result, ...(await change(result)) } : result;
        },
      };
    },
    /** Gives it a model that always replies the same, and returns the requests that the model gets. */
    model(reply: object | string) {
      const requests: ChatRequest[] = [];
      const content =
        typeof reply === "string" ? reply : `Here:\n\`\`\`json\n${JSON.stringify(reply)}\n\`\`\``;
      const complete = async (request: ChatRequest) => {
        requests.push(request);
        return { message: { role: "assistant" as const, content, calls: [] }, cutOff: false };
      };
      ctx.llm = { model: "test", complete };
      return requests;
    },
  };
  return self;
}

function editStatus(edit: (status: Record<string, never>) => object) {
  return ({ statusBody }: { statusBody: string | null }) => {
    const status = JSON.parse(statusBody ?? "");
    return { statusBody: JSON.stringify({ ...status, ...edit(status) }) };
  };
}

describe("what is no failure", () => {
  it("SSH refused for the first 40 seconds of running", async () => {
    const young = await machine({ state: "loading", stageMinutes: 0, pushes: false }, "refused");
    expect(await young.diagnose()).toMatchObject({
      finding: "starting",
      reachable: false,
      sshError: expect.stringContaining("refused"),
    });
    expect(await young.finding(40 / 60)).toBe("starting loading");
  });

  it("a GPU sample of 0% at 0 °C, with SSH or without", async () => {
    const vast = { gpuUtilPercent: 0, gpuTempCelsius: 0 };
    for (const ssh of ["ok", "refused"] as const) {
      expect(await (await machine({ ...WORKING, vast }, ssh)).finding()).toBe("healthy working");
      expect(await (await machine({ vast }, ssh)).finding()).toBe("healthy idle");
    }
  });

  it("any line in the log of a machine that completes its jobs", async () => {
    expect(await (await machine({ ...WORKING, fault: ["disk_full", 3] })).finding()).toBe("healthy working");
  });

  it("another workload's image, in which cuzk's processes were never meant to run", async () => {
    await configure({ log_start_text: "render node up", log_success_texts: ["frame done"] });
    expect(await (await machine({ fault: ["killed", 30] })).finding()).toBe("healthy idle");
  });

  it("a process list that was cut short", async () => {
    const worker = await machine({});
    await worker.diagnose();
    worker.alter(({ outputs }) => ({
      outputs: outputs.map(({ text }) => ({ text: text.split("\n")[0], complete: false })),
    }));
    expect(await worker.finding(1)).toBe("healthy idle");
  });

  it("a silence that began while demand could not be read", async () => {
    const worker = await machine(SILENT, "refused");
    worker.ctx.demand = null;
    expect(await worker.finding(120)).toBe("unknown no_evidence");
  });

  it("a worker that has said it runs, and is about to be launched", async () => {
    const rebooted = await machine({
      stageMinutes: 0.2,
      rentedMinutes: 90,
      fault: ["killed", 0],
      queue: { silentMinutes: 9 },
    });
    expect(await rebooted.finding()).toBe("unknown silent");
    expect(await rebooted.finding(2)).toBe("failed worker_down");
  });

  it("the errors of an outage that has passed, on a worker with nothing to do", async () => {
    const idle = await machine({ lines: [["curio", 1, "ERROR harmonytask: Cannot keepalive: i/o timeout"]] });
    expect(await idle.finding()).toBe("degraded database_unreachable");
    expect(await idle.finding(5)).toBe("healthy idle");
  });

  it("a start-up script under another name, while it writes its log", async () => {
    await configure({ setup_processes: ["start.sh"] });
    const talking = await machine({
      state: "loading",
      stageMinutes: 9,
      lines: [["setup", 1, "waiting for the tunnel"]],
    });
    expect(await talking.finding()).toBe("starting loading");
    expect(await talking.finding(2)).toBe("failed setup_died");
  });

  it("an error from before a restart, stamped in a time zone that is ahead", async () => {
    const again = await machine(
      { state: "parameters", stageMinutes: 2, rentedMinutes: 90, pushes: false },
      "refused",
    );
    await storeLog(core, again.instance.id, "setup", "2026-03-02 19:40:00 No CUDA devices available");
    expect(await again.finding()).toBe("starting parameters");
  });

  it("a start line that is pushed again and again", async () => {
    const starting = await machine({ state: "benchmark", stageMinutes: 3, pushes: false }, "refused");
    for (let push = 0; push < 5; push++)
      await storeLog(core, starting.instance.id, "cuzk", "2026-03-02T11:58:00Z cuzk-daemon starting");
    expect(await starting.finding()).toBe("starting benchmark");
  });

  it("storage that has only just gone away", async () => {
    const worker = await machine({ fault: ["storage_unreachable", 3], queue: { completed: 9, failed: 4 } });
    expect(await worker.finding()).toBe("degraded storage_unreachable");
  });

  it("a machine that we stopped", async () => {
    const stopped = await machine({ state: "stopped", vast: { vastStatus: "exited" } });
    await stopped.set({ stoppedByUs: true });
    expect(await stopped.diagnose()).toMatchObject({ finding: "unknown", cause: "stopped", idle: true });
  });

  it("work that only the daemon's own count shows, on a machine that never said it was ready", async () => {
    const unnamed = await machine({ queue: "unmatched", stageMinutes: 200 });
    await unnamed.set({
      state: "loading",
      readyAt: null,
      workerUuid: null,
      bootedAt: new Date(+core.clock.now() - 60 * MINUTE_MS),
    });
    await unnamed.diagnose();
    unnamed.alter(editStatus(() => ({ counters: { total_completed: 44, total_failed: 0, queue_depth: 0 } })));
    expect(await unnamed.finding(5)).toBe("healthy working");
  });
});

describe("as time passes", () => {
  it("an overdue start-up fails after 30 more minutes without progress", async () => {
    const stuck = await machine({ state: "loading", stageMinutes: 20, vast: { vastStatus: "loading" } });
    expect(await stuck.finding()).toBe("starting loading");
    expect(await stuck.finding(70)).toBe("degraded startup_overdue");
    expect(await stuck.finding(29)).toBe("degraded startup_overdue");
    expect(await stuck.finding(1)).toBe("failed startup_overdue");
  });

  it("measured progress moves the deadline, but not past max_startup_minutes", async () => {
    const slow = await machine({ state: "parameters", stageMinutes: 170, progress: 0.5 });
    expect(await slow.finding()).toBe("starting parameters");
    expect(await slow.row()).toMatchObject({
      progressAt: core.clock.now(),
      progress: expect.closeTo(0.5, 1),
    });
    expect(await slow.finding(7)).toBe("failed startup_overdue");
  });

  it("a worker that the queue shows dead fails in the end, with nothing else to go by", async () => {
    const silent = await machine({ ...SILENT, pushes: false }, "hangs");
    expect(await silent.finding(25)).toBe("unknown silent");
    expect(await silent.diagnose(1)).toMatchObject({
      finding: "failed",
      cause: "silent",
      shared: true,
      idle: null,
    });
    expect(core.signals.nudges).toEqual(["reconcile"]);
    await silent.diagnose(1);
    expect(core.signals.nudges).toHaveLength(1);
  });

  it("a start-up that takes seconds is not still making progress a minute after its script died", async () => {
    const dead = await machine({ state: "parameters", stageMinutes: 2, progress: 0.5, fault: ["killed", 1] });
    expect(await dead.finding()).toBe("starting parameters");
    await configure({ startup_minutes: 0.5 });
    expect(await dead.finding()).toBe("failed setup_died");
  });

  it("a worker that said it runs, and died before the queue ever named it, fails", async () => {
    expect(await (await machine({ queue: "unmatched", fault: ["killed", 50] })).finding()).toBe(
      "failed worker_down",
    );
  });

  it("a container that restarted by itself has until max_startup_minutes to work again", async () => {
    const again = await machine({
      stageMinutes: 300,
      restarted: ["parameters", 6],
      queue: { silentMinutes: 179 },
    });
    expect(await again.finding()).toBe("starting restarted");
    expect((await again.diagnose(1)).finding).toBe("failed");
  });

  it("a lost database is given time to come back", async () => {
    const cutOff = await machine({ ...SILENT, fault: ["database_unreachable", 7] }, "refused");
    expect(await cutOff.finding()).toBe("degraded database_unreachable");
    expect(await cutOff.finding(26)).toBe("failed database_unreachable");
  });

  it("an offline host fails after ten minutes in which vast.ai could be asked", async () => {
    const offline = await machine({ ...SILENT, changedMinutes: 9, vast: { vastStatus: "offline" } });
    expect(await offline.finding()).toBe("unknown host_offline");
    const show = vi
      .spyOn(offline.ctx.provider, "show")
      .mockRejectedValueOnce(new ProviderError("unclear", "HTTP 502"));
    expect(await offline.diagnose(5)).toMatchObject({
      finding: "unknown",
      sshError: expect.stringContaining("HTTP 502"),
    });
    expect(await offline.finding()).toBe("failed host_offline");
    expect(show).toHaveBeenCalledTimes(2);
  });

  it("a daemon whose counters stand still for ten minutes is hung", async () => {
    const worker = await machine({ lull: "synthesis", queue: { held: 10 } });
    expect(await worker.finding()).toBe("healthy working");
    expect(await worker.finding(9)).toBe("healthy working");
    expect(await worker.diagnose(1)).toMatchObject({
      finding: "failed",
      cause: "daemon_hung",
      rebootHelps: true,
    });
  });

  it("a daemon that was idle at the last look, and has just been given a job, is not", async () => {
    const worker = await machine({ lull: "synthesis", queue: { held: 1 } });
    const { ssh } = worker.ctx;
    worker.alter(editStatus(() => ({ pipelines: [], synthesis: { active: 0 } })));
    expect((await worker.diagnose()).idle).toBe(true);
    worker.ctx.ssh = ssh;
    expect(await worker.diagnose(180)).toMatchObject({ finding: "healthy", idle: false });
  });

  it("a daemon whose uptime keeps being reset is in a crash loop, whatever it logs", async () => {
    const starting = await machine({ state: "benchmark", stageMinutes: 1 });
    starting.alter(editStatus(() => ({ uptime_secs: 5 })));
    for (let look = 0; look < 3; look++) expect(await starting.finding(3)).toBe("starting benchmark");
    expect(await starting.finding(3)).toBe("failed crash_loop");
  });
});

describe("the evidence", () => {
  it("has cuzk's status from the tunnel when SSH is broken", async () => {
    await configure({ status_url: "http://127.0.0.1:{runner_id+20000}/status" });
    const worker = await machine({ fault: ["daemon_hung", 20], queue: { held: 10 } });
    const visit = {
      addresses: [{ host: "", port: 1 }],
      hostKey: null,
      commands: [],
      statusPort: 9821,
      signal: worker.ctx.shutdown,
    };
    const seen = await worker.ctx.ssh.visit(visit);
    const fetch = vi.fn(async () => new Response(seen.ok ? seen.statusBody : ""));
    worker.ctx.fetch = fetch;
    await worker.set({ runnerId: 7, sshHostKey: "SHA256:another" });
    expect(await worker.diagnose()).toMatchObject({ cause: "daemon_hung", reachable: false });
    expect(fetch).toHaveBeenCalledWith(
      "http://127.0.0.1:20007/status",
      expect.objectContaining({ redirect: "error" }),
    );
  });

  it("is not hidden by a line that is stamped in the future", async () => {
    const starting = await machine({ state: "benchmark", stageMinutes: 2, fault: ["driver", 1] }, "refused");
    await storeLog(core, starting.instance.id, "other", "2099-01-01T00:00:00Z proof assembled");
    expect(await starting.finding()).toBe("failed driver");
  });

  it("has vast.ai's own log", async () => {
    const starting = await machine({ state: "loading", stageMinutes: 5, pushes: false }, "refused");
    starting.ctx.provider.logs = async () => "CUDA driver version is insufficient for CUDA runtime version\n";
    expect(await starting.diagnose()).toMatchObject({
      finding: "failed",
      cause: "driver",
      lines: [expect.stringMatching(/^container: CUDA/)],
    });
  });

  it("is matched against the operator's own signatures, as plain text", async () => {
    await configure({
      extra_signatures: [{ cause: "licence", text: "licence (v2) EXPIRED", fatal: true, shared: true }],
    });
    const starting = await machine({
      state: "benchmark",
      stageMinutes: 5,
      lines: [["setup", 1, "fatal: Licence (v2) expired"]],
    });
    expect(await starting.diagnose()).toMatchObject({
      finding: "failed",
      cause: "licence",
      shared: true,
      rebootHelps: false,
    });
  });

  it("condemns a restarted machine for a line written since the restart", async () => {
    const again = await machine(
      { state: "benchmark", stageMinutes: 2, rentedMinutes: 90, fault: ["driver", 1] },
      "refused",
    );
    expect(await again.finding()).toBe("failed driver");
  });

  it("does not condemn it for an old file that it pushes again", async () => {
    const again = await machine(
      { state: "parameters", stageMinutes: 2, rentedMinutes: 90, pushes: false },
      "refused",
    );
    await storeLog(
      core,
      again.instance.id,
      "setup",
      "2026-03-02T11:40:00Z no kernel image\nNo space left on device",
    );
    expect(await again.finding()).toBe("starting parameters");
  });

  it("holds no secret, terminal escape or NUL, and neither does the model's request", async () => {
    await configure({ worker_env: { TUNNEL: "known-tunnel-secret" } });
    const leak = "known-tunnel-secret postgres://curio:unknown-db-password@db \u001b[31m\0";
    const leaky = await machine({
      ...SILENT,
      lines: [["curio", 0, `Cannot keepalive ${leak}`]],
      vast: { statusMessage: leak },
    });
    leaky.ctx.provider.logs = async () => leak;
    leaky.alter(editStatus(() => ({ gpu_workers: [{ state: leak, busy_secs: null }] })));
    const requests = leaky.model({ finding: "unknown", explanation: leak });
    const all = JSON.stringify([await leaky.diagnose(), requests]);
    expect(all).toContain("Cannot keepalive [redacted] postgres://curio:[redacted]@db");
    expect(all).not.toMatch(/known-tunnel-secret|unknown-db-password|hunter2|\\u001b|\\u0000/);
  });

  it("of an instance that is not ours comes from the listing alone", async () => {
    const strangers = await machine({}, "key_refused");
    await strangers.set({ managed: false });
    const { ssh, provider } = strangers.ctx;
    const touches = [vi.spyOn(ssh, "visit"), vi.spyOn(provider, "logs"), vi.spyOn(provider, "attachSshKey")];
    expect(await strangers.finding()).toBe("unknown not_ours");
    for (const touch of touches) expect(touch).not.toHaveBeenCalled();
  });
});

describe("the sub-agent", () => {
  const CRASH = "Illegal instruction (core dumped)";
  const puzzling = (more: Partial<Scenario> = {}) =>
    machine({ ...SILENT, lines: [["setup", 1, `curio: ${CRASH}`]], ...more }, "refused");
  const says = (finding: string, ...quotes: string[]) => ({ finding, explanation: "Curio crashed.", quotes });

  it("settles an unknown by quoting a line that is there, in one request without tools", async () => {
    const worker = await puzzling();
    const requests = worker.model(says("FAILED", CRASH));
    expect(await worker.diagnose()).toMatchObject({
      finding: "failed",
      cause: "model_reading",
      explanation: "Curio crashed.",
      lines: [expect.stringContaining(CRASH)],
      shared: true,
    });
    expect(requests.map(({ tools, messages }) => [tools, messages.length])).toEqual([[undefined, 1]]);
  });

  it.each([
    ["no quote", []],
    ["an invented quote", ["Segmentation fault in curio"]],
    ["an invented quote beside a true one", [CRASH, "Segmentation fault in curio"]],
    ["a scrap", ["curio"]],
    ["the SSH error", ["the connection was refused"]],
    ["our own records", ["dead for 4 min; holds 0"]],
    ["a line from before the daemon's last start", ["starting; fetching the parameters"]],
  ])("settles nothing with %s", async (_, quotes) => {
    const worker = await puzzling();
    worker.model(says("failed", ...quotes));
    expect(await worker.diagnose()).toMatchObject({ finding: "unknown", explanation: "Curio crashed." });
  });

  it("cannot overrule the rules, or measured progress", async () => {
    const working = await puzzling(WORKING);
    working.model(says("failed", CRASH));
    expect((await working.diagnose()).finding).toBe("healthy");

    const advancing = await machine({
      ...SILENT,
      pushes: false,
      queue: { silentMinutes: 4, held: 3 },
      lines: [["setup", 0, CRASH]],
    });
    await advancing.diagnose();
    advancing.model(says("failed", CRASH));
    expect(await advancing.finding(0.25)).toBe("unknown silent");
  });

  it("leaves the finding as it is when the model fails or rambles", async () => {
    const worker = await puzzling();
    worker.model("It has failed, I think.");
    expect(await worker.diagnose()).toMatchObject({ finding: "unknown", explanation: null });
    worker.ctx.llm = { model: "test", complete: () => Promise.reject(new Error("HTTP 500")) };
    expect(await worker.diagnose()).toMatchObject({ finding: "unknown", explanation: null });
  });

  it("fits its request to context_tokens", async () => {
    await configure({ context_tokens: 3_000 });
    const worker = await puzzling();
    for (const source of "abcdef")
      await storeLog(core, worker.instance.id, source, `${"9f3a7 ".repeat(50)}\n`.repeat(60));
    const requests = worker.model(says("unknown"));
    await worker.diagnose();
    expect(promptTokens(requests[0] as ChatRequest)).toBeLessThanOrEqual(3_000);
  });

  it("is asked on the planner's behalf only about an unknown, and only now and then", async () => {
    const [worker, healthy] = [await puzzling(), await machine(WORKING)];
    const asked = [worker.model(says("unknown")), healthy.model(says("healthy"))];
    for (let look = 0; look < 4; look++) {
      for (const { ctx, instance } of [worker, healthy]) await diagnoseNow(ctx, instance.id, "planner");
      core.clock.advance(4 * MINUTE_MS);
    }
    expect(asked.map((requests) => requests.length)).toEqual([2, 0]);
  });
});

describe("the job", () => {
  async function requested(ctx: Context, ...instances: Instance[]) {
    await requestDiagnoses(
      ctx,
      instances.map(({ id }) => ({ instanceId: id, reason: "It is silent." })),
    );
    return (await dueDiagnoses(ctx)).map(({ id }) => id);
  }

  it("is requested once and run once, however many ask", async () => {
    const { ctx, instance } = await machine(WORKING);
    const visit = vi.spyOn(ctx.ssh, "visit");
    await requested(ctx, instance, instance);
    const [id = 0, ...more] = await requested(ctx, instance);
    expect(more).toEqual([]);
    expect((await latestDiagnoses(ctx, [instance.id])).size).toBe(0);

    await Promise.all([runDiagnosis(ctx, id, "embedded"), runDiagnosis(ctx, id, "inngest")]);
    await runDiagnosis(ctx, id, "inngest");
    expect(visit).toHaveBeenCalledOnce();
    expect(await dueDiagnoses(ctx)).toEqual([]);
    const latest = await latestDiagnoses(ctx, [instance.id, 999]);
    expect([...latest.values()]).toMatchObject([
      { finding: "healthy", requestedBy: "planner", driver: "embedded", evidence: null },
    ]);
  });

  it("is taken up again after the process that began it has died", async () => {
    const { ctx, instance } = await machine(WORKING);
    const [id = 0] = await requested(ctx, instance);
    await core.db.diagnosis.update({ where: { id }, data: { startedAt: core.clock.now() } });
    await runDiagnosis(ctx, id, "embedded");
    const [due] = await dueDiagnoses(ctx);
    core.clock.set(due?.dueAt as Date);
    await runDiagnosis(ctx, id, "embedded");
    expect(await dueDiagnoses(ctx)).toEqual([]);
  });

  it("stores no finding from evidence that a shutdown cut short", async () => {
    const { ctx, instance } = await machine(SILENT);
    const [id = 0] = await requested(ctx, instance);
    await runDiagnosis({ ...ctx, shutdown: AbortSignal.abort() }, id, "embedded");
    expect(await dueDiagnoses(ctx)).toEqual([{ id, dueAt: core.clock.now() }]);
  });

  it("condemns no machine that was rebooted while it was being looked at", async () => {
    const worker = await machine({ state: "benchmark", stageMinutes: 5, fault: ["driver", 1] });
    worker.alter(async () => {
      core.clock.advance(SECOND_MS);
      await worker.set({ state: "loading", bootedAt: core.clock.now() });
      return {};
    });
    expect(await worker.finding()).toBe("unknown overtaken");
  });

  it("asks vast.ai once for machines that are diagnosed together, and afresh for the next", async () => {
    const [first, second] = [await machine(WORKING), await machine(WORKING)];
    const { ctx } = first;
    const [list, show] = [vi.spyOn(ctx.provider, "list"), vi.spyOn(ctx.provider, "show")];
    const ids = await requested(ctx, first.instance, second.instance);
    await Promise.all(ids.map((id) => runDiagnosis(ctx, id, "embedded")));
    await first.diagnose();
    expect([list.mock.calls.length, show.mock.calls.length]).toEqual([1, 1]);
  });

  it("lets a diagnosis that comes during a listing join it", async () => {
    const [first, second] = [await machine(WORKING), await machine(WORKING)];
    const { ctx } = first;
    const rows = await ctx.provider.list();
    let answer = (_: typeof rows) => {};
    const held = new Promise<typeof rows>((resolve) => {
      answer = resolve;
    });
    const list = vi.spyOn(ctx.provider, "list").mockReturnValue(held);
    const [id = 0] = await requested(ctx, first.instance, second.instance);
    const early = lookUp(ctx, 9001, id);
    await expect.poll(() => list.mock.calls.length).toBe(1);
    const late = lookUp(ctx, 9001, id + 10);
    // The diagnosis's two queries reach the database first, so they have finished when these have.
    for (let query = 0; query < 4; query++) await core.db.instance.count();
    answer(rows);
    expect(await Promise.all([early, late])).toEqual([rows[0], rows[0]]);
    expect(list).toHaveBeenCalledOnce();
  });
});

describe("before a destroy", () => {
  it("the logs are saved once, and outlive the instance", async () => {
    const doomed = await machine({ fault: ["oom_kill", 5], pushes: false });
    doomed.ctx.provider.logs = async () => "container output";
    await saveLogs(doomed.ctx, doomed.instance);
    await saveLogs(doomed.ctx, doomed.instance);
    await doomed.set({ state: "gone" });
    expect(await readLogs(core, doomed.instance.id, { search: "killed", limit: 10 })).toMatchObject({
      matches: 1,
      sources: ["saved:container", "saved:curio.log", "saved:cuzk.log", "saved:entrypoint.log"],
    });
  });

  it("a failure to save them stops nothing", async () => {
    const { ctx, instance } = await machine({ pushes: false });
    ctx.provider.show = ctx.provider.logs = () => Promise.reject(new ProviderError("unclear", "HTTP 502"));
    await expect(saveLogs(ctx, instance)).resolves.toBeUndefined();
  });
});

describe("our SSH key", () => {
  it("is made once, for every replica", async () => {
    const [first, second] = await Promise.all([loadPrivateKey(core, null), loadPrivateKey(core, null)]);
    expect(first).toBe(second);
  });

  it("is read from a file as people save it, and a bad file is named", async () => {
    const folder = mkdtempSync(join(tmpdir(), "fleetwarden-key-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, "key");
    await expect(loadPrivateKey(core, path)).rejects.toThrow(/FLEETWARDEN_SSH_KEY.*no such file/);

    const key = generatePrivateKey();
    const windows = `\uFEFF${key.replaceAll("\n", " \r\n")}\r\n`;
    for (const bytes of [Buffer.from(windows), Buffer.from(windows, "utf16le")]) {
      writeFileSync(path, bytes);
      expect(await loadPrivateKey(core, path)).toBe(key);
    }
    writeFileSync(path, (await machine({})).ctx.ssh.publicKey);
    await expect(loadPrivateKey(core, path)).rejects.toThrow(/public key; the private one is needed/);
  });
});

describe("over HTTP", () => {
  it("a diagnosis is waited for, and can be read again with the instance's logs", async () => {
    const { ctx, instance } = await machine({ fault: ["oom_kill", 16], queue: { failed: 9 } });
    const { rest, trpc } = testApi(ctx);
    const found = await (await rest("POST", `/api/instances/${instance.vastId}/diagnose`)).json();
    expect(found).toMatchObject({
      finding: "failed",
      cause: "oom_kill",
      reachable: true,
      ssh_error: null,
      requested_by: "operator",
    });
    expect(found.evidence.sections).toContainEqual({
      source: "memory",
      origin: "host",
      text: expect.stringContaining("oom_kill 1"),
    });
    expect(await (await rest("GET", `/api/diagnoses/${found.id}`)).json()).toEqual(found);
    expect(await trpc.instance.detail({ vast_id: 9001 })).toMatchObject({
      findings: [{ id: found.id }],
      diagnosing: false,
    });
    expect(await (await rest("GET", "/api/instances/9001/logs?search=4410&limit=5")).json()).toMatchObject({
      matches: 1,
    });
  });

  it("a finding is no longer the instance's once it has been rebooted, but stays in its history", async () => {
    const worker = await machine({ fault: ["oom_kill", 16], queue: { failed: 9 } });
    const detail = () => testApi(worker.ctx).trpc.instance.detail({ vast_id: 9001 });
    await worker.diagnose();
    expect((await detail()).instance.diagnosis?.finding).toBe("failed");
    core.clock.advance(SECOND_MS);
    await worker.set({ state: "loading", bootedAt: core.clock.now(), readyAt: null });
    expect(await detail()).toMatchObject({
      instance: { diagnosis: null },
      findings: [{ finding: "failed" }],
    });
  });

  it("the instance's pipeline leaves out a failed proof that cuzk still lists", async () => {
    const worker = await machine({ abandonedMinutes: 50, queue: { held: 1 } });
    expect(JSON.stringify(await worker.diagnose())).toContain("porep-1000-0");
    const { pipeline } = await testApi(worker.ctx).trpc.instance.detail({ vast_id: 9001 });
    expect(pipeline?.status.pipelines.map((job) => job.job_id)).toEqual(["porep-1000-1"]);
  });

  it("an unknown instance is 404, and one that is gone 409", async () => {
    const gone = await machine({});
    await gone.set({ state: "gone" });
    const { rest } = testApi(gone.ctx);
    expect((await rest("POST", "/api/instances/5/diagnose")).status).toBe(404);
    expect((await rest("POST", "/api/instances/9001/diagnose")).status).toBe(409);
  });

  it("a changed host key stays refused until the operator trusts the new one", async () => {
    const worker = await machine(WORKING, "key_changed");
    for (let look = 0; look < 2; look++)
      expect(await worker.diagnose()).toMatchObject({ finding: "healthy", reachable: false });
    await testApi(worker.ctx).rest("POST", "/api/instances/9001/forget-host-key");
    expect((await worker.diagnose()).reachable).toBe(true);
    expect((await worker.row()).sshHostKey).toBe("SHA256:changed");
  });
});
