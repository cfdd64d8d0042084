import { z } from "zod";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { storageProblem } from "@/server/db/failure";
import { failedBenchmark } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { storeLog } from "@/server/instances/logs";
import { supervisorStatus } from "@/server/instances/supervisor";
import { noteSecretsOf } from "@/server/pools/rollout";
import { checked, readJson, readLines } from "./body";
import { register, reportBenchmark, reportParameters, reportRunning, runnerOf, shouldDrain } from "./calls";
import { authenticate, instanceByToken, instanceByUuid, type Sender } from "./sender";
import { hearSupervisor, hearWatch } from "./supervisor";

interface Route {
  method: "GET" | "POST";
  /** Gives the reply's JSON, or null for 204. */
  answer(core: Core, sender: Sender, request: Request): Promise<object | null>;
}

const name = z
  .string()
  .trim()
  .regex(/^[\x20-\x7e]{1,256}$/, "expected 1 to 256 printable characters");
const MAX_JOBS_PER_HOUR = 1e9;
const withUuid = z.object({ uuid: name });
const registration = z.object({ label: name, min_rate: z.number().max(MAX_JOBS_PER_HOUR).nullish() });
const benchmark = withUuid.extend({ rate: z.number().min(0).max(MAX_JOBS_PER_HOUR) });
const supervisorReport = z.object({ up_seconds: z.int(), status: supervisorStatus });
const pushHeaders = z.object({ "X-Instance-UUID": name });

const ROUTES: Record<string, Route> = {
  "/register": {
    method: "POST",
    async answer(core, sender, request) {
      const { label, min_rate } = await readJson(request, registration);
      const instance = await register(core, sender, label, min_rate ?? null);
      return { uuid: instance.workerUuid, runner_id: instance.runnerId };
    },
  },
  "/param-done": {
    method: "POST",
    async answer(core, sender, request) {
      await reportParameters(core, sender, (await readJson(request, withUuid)).uuid);
      return { ok: true };
    },
  },
  "/bench-done": {
    method: "POST",
    async answer(core, sender, request) {
      const { uuid, rate } = await readJson(request, benchmark);
      return { ok: true, passed: !failedBenchmark(await reportBenchmark(core, sender, uuid, rate)) };
    },
  },
  "/runner-id": {
    method: "GET",
    async answer(core, sender, request) {
      return { runner_id: (await runnerOf(core, sender, uuidInQuery(request))).runnerId };
    },
  },
  "/running": {
    method: "POST",
    async answer(core, sender, request) {
      await reportRunning(core, sender, (await readJson(request, withUuid)).uuid);
      return { ok: true };
    },
  },
  "/drain": {
    method: "GET",
    async answer(core, sender, request) {
      return { drain: shouldDrain(await instanceByUuid(core, sender, uuidInQuery(request))) };
    },
  },
  "/supervisor": {
    method: "POST",
    async answer(core, sender, request) {
      const { status, up_seconds } = await readJson(request, supervisorReport);
      return hearSupervisor(core, await instanceByToken(core, sender), status, up_seconds);
    },
  },
  "/contact": {
    method: "POST",
    async answer(core, sender) {
      return hearWatch(core, await instanceByToken(core, sender));
    },
  },
  "/api/log-push": {
    method: "POST",
    async answer(core, sender, request) {
      const instance = await pusher(core, sender, request.headers.get("x-instance-uuid"));
      await noteSecretsOf(core, instance);
      const source = request.headers.get("x-log-source") || "worker";
      const plainSource = core.secrets
        .redact(source)
        .replace(/[^\w.-]/g, "_")
        .slice(0, 40);
      await storeLog(core, instance.id, plainSource, await readLines(request));
      return null;
    },
  },
};

/** Handles every request to the worker listener. `peerAddress` matters only for calls without a token. */
export async function handleWorkerRequest(
  core: Core,
  request: Request,
  peerAddress: string | undefined,
): Promise<Response> {
  const route = ROUTES[new URL(request.url).pathname];
  if (!route)
    return Response.json({ error: "This listener serves only the worker protocol." }, { status: 404 });
  if (request.method !== route.method) {
    return new Response("method not allowed\n", { status: 405, headers: { allow: route.method } });
  }
  try {
    const reply = await route.answer(core, await authenticate(core, request.headers, peerAddress), request);
    return reply ? Response.json(reply) : new Response(null, { status: 204 });
  } catch (error) {
    if (error instanceof Problem) return Response.json({ error: error.message }, { status: error.status });
    // A database outage is reported once elsewhere. Logging it here would repeat it for every worker's call.
    const isOutage = storageProblem(error) !== null;
    if (!isOutage) core.log.error({ err: error }, "a worker call failed");
    const status = isOutage ? 503 : 500;
    return Response.json({ error: "Fleetwarden could not record the call. Try again." }, { status });
  }
}

/** Finds the instance that is pushing logs. A supervisor has no uuid, so it is known by its token alone. */
async function pusher(core: Core, sender: Sender, uuid: string | null): Promise<Instance> {
  const holder = uuid === null && sender.tokenLabel !== null ? await instanceByToken(core, sender) : null;
  if (holder?.supervised) return holder;
  return instanceByUuid(core, sender, checked({ "X-Instance-UUID": uuid }, pushHeaders)["X-Instance-UUID"]);
}

function uuidInQuery(request: Request): string {
  return checked({ uuid: new URL(request.url).searchParams.get("uuid") }, withUuid).uuid;
}
