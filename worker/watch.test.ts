import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, it, type TestContext } from "vitest";
import { contactCommand } from "@/server/instances/on-machine";
import { launchLocally } from "@/test/rental";

const PATIENTLY = { timeout: 90_000, interval: 200 };
const env = { CONTAINER_ID: "9001", CONTAINER_API_KEY: "its-own-key" };
const DESTROY = "DELETE /api/v0/instances/9001/ Bearer its-own-key";

/** A server on loopback that notes each call. It answers 503 to those for which `reply` gives nothing. */
async function serve(
  { onTestFinished }: TestContext,
  reply: (request: IncomingMessage) => object | undefined = () => ({}),
) {
  const calls: { line: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    calls.push({ line: `${method} ${url} ${headers.authorization}`, body: await text(request) });
    const answer = reply(request);
    response.writeHead(answer ? 200 : 503).end(JSON.stringify(answer ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const bodies = (path: string) => calls.filter(({ line }) => line.includes(path)).map(({ body }) => body);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    lines: () => calls.map(({ line }) => line),
    bodies,
  };
}

describe.concurrent("the watch", () => {
  it("lets the job finish, and then destroys the machine with its own key", async (test) => {
    let atDestroy = "";
    const vast = await serve(test, () => {
      atDestroy = rental.read("events");
      return {};
    });
    const worker_command = "trap 'sleep 2; echo finished >events; exit' TERM; while :; do sleep 1; done";
    const rental = launchLocally(
      test,
      { worker_command, max_unattended_minutes: 0.05 },
      { config: { vastUrl: vast.url }, env },
    );
    await test.expect.poll(vast.lines, PATIENTLY).toEqual([DESTROY]);
    test.expect(atDestroy).toBe("finished\n");
  });

  it.for(["exit 1", "sleep 600"])(
    "works without a supervisor, beside a worker_onstart of `%s`",
    async (worker_onstart, test) => {
      const vast = await serve(test);
      const rental = launchLocally(
        test,
        { worker_onstart, max_unattended_minutes: 0.03 },
        { config: { vastUrl: vast.url }, env },
      );
      await test.expect.poll(vast.lines, PATIENTLY).toEqual([DESTROY]);
      test.expect(rental.has("state dir/drain")).toBe(true);
    },
  );

  it("is called off by a late contact over SSH, and keeps the new limit through a reboot", async (test) => {
    const vast = await serve(test, () => undefined);
    const settings = { worker_command: "sleep 600", max_unattended_minutes: 0.03 };
    const rental = launchLocally(test, settings, { config: { vastUrl: vast.url }, env });
    await test.expect.poll(vast.lines, PATIENTLY).toEqual([DESTROY]);
    execFileSync("sh", ["-c", contactCommand(null)], {
      env: { ...process.env, FLEETWARDEN_STATE_DIR: rental.stateDir },
    });
    await test.expect.poll(() => rental.status().state, PATIENTLY).toBe("loading");
    const before = vast.lines().length;
    rental.boot();
    await test.expect.poll(() => rental.status().state, PATIENTLY).toBe("ready");
    await sleep(1_000);
    test.expect([rental.has("state dir/unattended"), vast.lines().length]).toEqual([false, before]);
  });

  it("is held off by the listener, and not by a server that answers anything with 200", async (test) => {
    let isFleetwarden = true;
    const listener = await serve(test, () => (isFleetwarden ? { unattended_seconds: 4 } : {}));
    const vast = await serve(test);
    const config = { vastUrl: vast.url, workerUrl: listener.url };
    const rental = launchLocally(test, { max_unattended_minutes: 4 / 60 }, { config, env });
    await test.expect.poll(() => listener.lines().length, PATIENTLY).toBeGreaterThan(4);
    test.expect(vast.lines()).toEqual([]);
    isFleetwarden = false;
    await test.expect.poll(vast.lines, PATIENTLY).toEqual([DESTROY]);
    test.expect(rental.has("state dir/unattended")).toBe(true);
  });
});

it.concurrent("the reporter sends every line once through an outage, and passes on a drain and its undoing", async (test) => {
  let [isUp, drain] = [false, null as number | null];
  const listener = await serve(test, () =>
    isUp ? { drain, unattended_seconds: 0, interval_seconds: 1 } : undefined,
  );
  const settings = {
    worker_onstart: "echo set up",
    worker_command: "printf '10%%\\r20%%\\n'; exec sleep 600",
  };
  const rental = launchLocally(test, settings, { config: { workerUrl: listener.url } });
  const said = () => JSON.parse(listener.bodies("/supervisor").at(-1) ?? "{}").status;
  await test.expect.poll(said, PATIENTLY).toMatchObject({ state: "ready" });
  const refused = listener.bodies("/api/log-push").length;
  [isUp, drain] = [true, 7];
  await test.expect.poll(said, PATIENTLY).toMatchObject({ state: "ended", drain: 7, died_on_term: true });
  await test.expect
    .poll(() => listener.bodies("/api/log-push").slice(refused).join(""), PATIENTLY)
    .toBe(rental.log().replace("\r", "\n"));
  test.expect(rental.log()).toMatch(/^set up\n.*20%/s);
  drain = null;
  await test.expect.poll(said, PATIENTLY).toMatchObject({ state: "loading", drain: null });
});
