import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { type Application, openApplication } from "@/cli/application";
import { Closers } from "@/cli/closers";
import { parseEnvironment } from "@/cli/environment/read";
import { Secrets } from "@/server/core/secrets";
import { EVENT_KEY, SIGNING_KEY, startInngest } from "./inngest-server";
import { serveOnLoopback, startOutside } from "./outside";

export const until = (condition: () => unknown) =>
  expect.poll(condition, { timeout: 90_000, interval: 250, message: String(condition) }).toBeTruthy();

/**
 * The whole application but for its pages, in live mode against the simulated world, with Inngest configured. Its
 * replicas take requests in turn.
 */
export async function startWithInngest({ replicas = 1, databaseUrl = "" } = {}) {
  const closers = new Closers();
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    return closers.closeAll();
  });
  const dataDir = mkdtempSync(join(tmpdir(), "inngest-"));
  closers.add(() => rmSync(dataDir, { recursive: true }));
  const [outside, inngest] = [await startOutside(), await startInngest()];
  Object.assign(outside.world.options, {
    startupMinutes: 0.05,
    restartMinutes: 0.05,
    speaksWorkerProtocol: false,
    logPushSeconds: null,
  });
  const applications: Application[] = [];
  /** How many of Inngest's calls each replica has taken. */
  const calls = new Array<number>(replicas).fill(0);
  const balancer = await serveOnLoopback((request) => {
    const next = calls.indexOf(Math.min(...calls));
    if (request.url.includes("/api/inngest")) calls[next]++;
    return applications[next].handle(request);
  });
  for (const server of [outside, inngest, balancer]) closers.add(server.close);

  const variables = {
    ...outside.env,
    DATABASE_URL: databaseUrl,
    FLEETWARDEN_DATA_DIR: dataDir,
    FLEETWARDEN_PUBLIC_URL: balancer.url,
    INNGEST_BASE_URL: inngest.url,
    INNGEST_EVENT_KEY: EVENT_KEY,
    INNGEST_SIGNING_KEY: SIGNING_KEY,
  };
  const env = parseEnvironment(variables, new Secrets());
  const log = pino({ level: process.env.TEST_LOG ?? "silent" });
  const setup = { env, mode: "live", log, closers, shutdown: stopping.signal } as const;
  while (applications.length < replicas) applications.push(await openApplication(setup, () => null));
  const { ctx, operatorToken } = applications[0].services;

  async function api(method: string, path: string, body?: unknown) {
    const headers = { authorization: `Bearer ${operatorToken}` };
    const response = await fetch(balancer.url + path, { method, headers, body: JSON.stringify(body) });
    expect(response.ok, path).toBe(true);
    return response.json();
  }
  function startJobs() {
    for (const application of applications) application.startJobs();
  }
  return { ...outside, inngest, api, ctx, calls, startJobs };
}
