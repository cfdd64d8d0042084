import { spawn } from "node:child_process";
import { createHash, createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { serveOnLoopback } from "./outside";
import { freePort } from "./postgres-server";

export const EVENT_KEY = "the-event-key-of-the-tests";
export const SIGNING_KEY = "5e1f".repeat(16);

const FREE_PLAN_CONCURRENCY = 5;

function withSortedKeys(_key: string, value: unknown) {
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A call signed as Inngest's executor signs it: over canonical JSON, followed by the time. */
export function signedCall(url: string, payload: unknown, { key = SIGNING_KEY, atMs = Date.now() } = {}) {
  const body = JSON.stringify(payload, withSortedKeys);
  const seconds = String(Math.floor(atMs / 1_000));
  const signature = createHmac("sha256", key).update(body).update(seconds).digest("hex");
  const headers = {
    host: new URL(url).host,
    "content-type": "application/json",
    "x-inngest-signature": `t=${seconds}&s=${signature}`,
  };
  return new Request(url, { method: "POST", headers, body });
}

/** What the executor posts to run a function, given the results of the steps that have run. */
export function execution(event: object, steps: Record<string, unknown> = {}) {
  const stack = Object.keys(steps);
  const ctx = { run_id: randomUUID(), attempt: 0, step_id: "step", stack: { stack, current: stack.length } };
  return { version: 2, event, events: [event], steps, ctx };
}

/**
 * Speaks the server's side of the protocol: it takes a registration and events, drops an event whose id it has
 * seen, and makes the signed calls. It enforces no concurrency limit, debounce or cron.
 */
export async function startStandIn() {
  const seen = new Set<string>();
  const standIn = { kind: "a stand-in", registration: null, events: [], failures: [] };

  async function run({ steps: { step } }, event) {
    const steps = {};
    for (;;) {
      const response = await fetch(signedCall(step.runtime.url, execution(event, steps)));
      if (!response.headers.has("x-inngest-sdk")) throw new Error("The reply did not come from an SDK.");
      if (response.status === 200) return;
      const [op] = response.status === 206 ? await response.json() : [];
      if (op?.op !== "StepRun") throw new Error(`${response.status}: ${JSON.stringify(op)}`);
      steps[op.id] = { data: op.data ?? null };
    }
  }

  function receive(event) {
    standIn.events.push(event);
    if (event.id && seen.has(event.id)) return;
    seen.add(event.id);
    for (const fn of standIn.registration?.functions ?? []) {
      if (!fn.triggers.some((trigger) => trigger.event === event.name)) continue;
      run(fn, event).catch((error) => standIn.failures.push(error));
    }
  }

  const server = await serveOnLoopback(async (request) => {
    const { pathname } = new URL(request.url);
    const bearer = `Bearer ${createHash("sha256").update(SIGNING_KEY, "hex").digest("hex")}`;
    if (pathname === "/fn/register" && request.headers.get("authorization") === bearer) {
      const registration = await request.json();
      if (registration.functions.some(({ concurrency }) => concurrency?.limit > FREE_PLAN_CONCURRENCY))
        return Response.json({ error: "A concurrency limit is above the plan's" }, { status: 400 });
      standIn.registration = registration;
      return Response.json({ ok: true, modified: true });
    }
    if (pathname !== `/e/${EVENT_KEY}`)
      return Response.json({ status: 401, error: "Wrong key" }, { status: 401 });
    const events = await request.json();
    for (const event of events) receive(event);
    return Response.json({ status: 200, ids: events.map(() => randomUUID()) });
  });
  return Object.assign(standIn, server);
}

/** The real server where `inngest` is on the PATH, and otherwise the stand-in. */
export async function startInngest(): Promise<{ kind: string; url: string; close(): unknown }> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const program = folders.map((folder) => join(folder, "inngest")).find((path) => existsSync(path));
  if (!program) return startStandIn();

  const cwd = mkdtempSync(join(tmpdir(), "fleetwarden-inngest-"));
  const port = String(await freePort());
  // The keys are passed as environment variables, as in the manual and the Compose file.
  const env = {
    HOME: cwd,
    DO_NOT_TRACK: "1",
    INNGEST_EVENT_KEY: EVENT_KEY,
    INNGEST_SIGNING_KEY: SIGNING_KEY,
  };
  const child = spawn(program, ["start", "--host", "127.0.0.1", "--port", port], {
    cwd,
    stdio: "ignore",
    env,
  });
  const exited = once(child, "exit");
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null) throw new Error(`${program} exited with status ${child.exitCode}.`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return {
    kind: "the real server",
    url,
    async close() {
      child.kill("SIGKILL");
      await exited;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
