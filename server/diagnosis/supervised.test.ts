import { beforeEach, describe, expect, it } from "vitest";
import { MINUTE_MS } from "@/server/core/clock";
import type { Diagnosis } from "@/server/db/types";
import { pollDemand } from "@/server/demand/status";
import { storeLog } from "@/server/instances/logs";
import { type SupervisorStatus, supervisorStatus } from "@/server/instances/supervisor";
import { updateSettings } from "@/server/settings/update";
import type { Scenario } from "@/sim/hosts/scenario";
import { stage } from "@/sim/hosts/staged";
import { type TestCore, testCore } from "@/test/database";
import { diagnoseNow } from "./diagnose";

let core: TestCore;
beforeEach(async () => {
  core = await testCore();
});

const LOADING = { state: "loading", stageMinutes: 100 } as const;
const READY = { queue: "unmatched" } as const;

interface Inside {
  /** What the supervisor says, if there is one, and how we learn it. */
  says?: Partial<SupervisorStatus>;
  by?: "ssh" | "listener";
  log?: string;
}

/** Diagnoses a machine that runs one quiet Python process, and has one log, last written an hour ago. */
async function diagnose(
  scenario: Partial<Scenario>,
  { says, by = "ssh", log = "loading the model" }: Inside,
) {
  const { ctx, instance } = await stage(core, { name: "", truth: "", pushes: false, ...scenario });
  const status = says && supervisorStatus.parse(says);
  const nowMs = core.clock.now().getTime();
  const report = by === "listener" && status ? { ...status, atMs: nowMs, unreadySinceMs: null } : undefined;
  await core.db.instance.update({
    where: { id: instance.id },
    data: { supervised: says !== undefined, supervisorReport: report },
  });
  if (by === "listener") await storeLog(core, instance.id, "worker", log);
  const answer = (command: string): string => {
    if (command.startsWith("ps")) return "S 6000 1.0 900000 python3 worker.py\n";
    if (command.startsWith("stat"))
      return `modified=${Math.floor((nowMs - 60 * MINUTE_MS) / 1000)}\n${log}\n`;
    return command.includes("/status") ? `Welcome to vast.ai\n${JSON.stringify(status)}\n` : "";
  };
  ctx.ssh = {
    ...ctx.ssh,
    visit: async ({ commands }) =>
      by === "listener"
        ? { ok: false, failure: "unreachable", message: "refused" }
        : {
            ok: true,
            hostKey: "SHA256:original",
            statusBody: null,
            outputs: commands.map((command) => ({ text: answer(command), complete: true })),
          },
  };
  await pollDemand(ctx);
  return diagnoseNow(ctx, instance.id, "operator");
}

const brief = ({ finding, cause }: Diagnosis) => `${finding} ${cause}`;

describe.each(["ssh", "listener"] as const)("a supervised machine, known by %s", (by) => {
  it("names a program that its image lacks, and blames no host", async () => {
    const found = await diagnose(LOADING, { says: { state: "missing_program" }, by });
    expect(found).toMatchObject({
      finding: "failed",
      summary: expect.stringContaining("curl"),
      shared: true,
    });
  });

  it("is starting while it loads a model, until max_startup_minutes", async () => {
    const says = { state: "loading" } as const;
    expect(brief(await diagnose(LOADING, { says, by }))).toBe("starting loading");
    expect(brief(await diagnose({ ...LOADING, stageMinutes: 181 }, { says, by }))).toBe(
      "failed startup_overdue",
    );
  });

  it("has its crash loop named, with the status and the last lines, and its host is not blamed", async () => {
    const stamp = core.clock.now().toISOString();
    const log = `${stamp} No module named 'torch'\n${stamp} fleetwarden: Starting the worker.`;
    for (const scenario of [LOADING, READY]) {
      const found = await diagnose(scenario, {
        says: { state: "loading", crashes: 4, exit_status: 3 },
        by,
        log,
      });
      expect(found).toMatchObject({ finding: "failed", cause: "crash_loop", shared: true });
      expect(found.summary).toContain("4 times in a row, the last with status 3");
      expect(found.lines[0]).toContain("No module named 'torch'");
    }
  });

  it("is not failed by one crash, by a drain, or by many ordinary starts", async () => {
    const log = "fleetwarden: Starting the worker.\n".repeat(9);
    const of = async (says: Inside["says"]) => brief(await diagnose(READY, { says, by, log }));
    expect(await of({ state: "restarting", crashes: 1, exit_status: 1 })).toBe("degraded worker_exited");
    expect(await of({ state: "ended", drain: 5, exit_status: 0 })).toBe("healthy drained");
    expect(await of({ state: "loading" })).toBe("starting loading");
    expect(await of({ state: "ready" })).toBe("healthy alive");
  });

  it("has failed when worker_onstart gave up", async () => {
    const found = await diagnose(LOADING, { says: { state: "onstart_failed", exit_status: 127 }, by });
    expect(found).toMatchObject({ finding: "failed", summary: expect.stringContaining("status 127") });
  });
});

it("says so when a ready worker's reports never arrive", async () => {
  expect(brief(await diagnose(LOADING, { says: { state: "ready" } }))).toBe("degraded listener_unreachable");
});

describe("an unsupervised image that has never shown Curio's programs", () => {
  beforeEach(() =>
    updateSettings(core, { log_paths: ["/var/log/worker.log"], log_start_text: "loading the" }, "operator"),
  );

  it("is not condemned for lacking them, while it starts or afterwards", async () => {
    expect(brief(await diagnose({ state: "loading", stageMinutes: 10 }, {}))).toBe("starting loading");
    expect((await diagnose(READY, {})).finding).toBe("unknown");
  });

  it("is held to the names that the operator gave", async () => {
    await updateSettings(core, { setup_processes: ["start.sh"], worker_processes: ["serve.py"] }, "operator");
    expect(brief(await diagnose({ state: "loading", stageMinutes: 10 }, {}))).toBe("failed setup_died");
    expect(brief(await diagnose(READY, {}))).toBe("failed worker_down");
  });
});
