import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { VERSION } from "@/server/core/package";
import { describePostgres } from "@/test/postgres";
import { NOWHERE, Product, type ProductOptions } from "@/test/product";
import { startReceiver } from "@/test/receiver";
import { parseEnvironment } from "./environment/read";
import { chooseMode } from "./mode";
import { secrets } from "./secrets";

const LIVE = { VAST_API_KEY: "a-key-that-nobody-takes" };
const PATIENTLY = { timeout: 60_000, interval: 200 };

function productFor(options?: ProductOptions) {
  const product = new Product(options);
  onTestFinished(() => product.remove());
  return product;
}

async function takenPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { port: String(server.address().port), release: () => server.close() };
}

async function json(product: Product, path: string) {
  return (await product.api("GET", path)).json();
}

/** `fetch` tidies paths and will not set Host. */
async function rawStatus(product: Product, path: string, headers = {}) {
  const [response] = await once(request(product.url, { path, headers }).end(), "response");
  return response.resume().statusCode;
}

describe("the command", () => {
  it("has --help and --version, and touches no data for them", async () => {
    const product = productFor();
    expect(await product.run(["--version"])).toEqual({ status: 0, stdout: `${VERSION}\n`, stderr: "" });
    const { stdout } = await product.run(["--help"]);
    for (const name of ["start", "doctor", "status", "simulate", "backup", "restore"])
      expect(stdout).toContain(`\n  ${name} `);
    expect(await product.run(["stauts"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Did you mean status?"),
    });
    expect(existsSync(product.dataDir)).toBe(false);
  });

  it("says which Node it needs", async () => {
    const pretend = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.9.0"})';
    const { status, stderr } = await productFor().run(["start"], {
      NODE_OPTIONS: `--import=${encodeURI(pretend)}`,
    });
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^fleetwarden: Node 20\.19 or newer is needed, and this is 20\.9\.0/),
    ]);
  });
});

describe("a start that cannot work", () => {
  async function refusal(product: Product) {
    const { status, stdout, stderr } = await product.run(["start"]);
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/^fleetwarden: .+\n$/);
    return stderr;
  }

  it("names a bad variable in .env", async () => {
    const product = productFor();
    writeFileSync(join(product.folder, ".env"), '\ufeffDEMAND_URL = "queue.internal" \r\n');
    expect(await refusal(product)).toContain("DEMAND_URL must be an address");
  });

  it("names a taken port, before it creates any data", async () => {
    const { port } = await takenPort();
    const product = productFor({ env: { PORT: port } });
    expect(await refusal(product)).toMatch(
      `Port ${port} on 127.0.0.1 is already in use. Stop what is using it, or set PORT`,
    );
    expect(existsSync(product.dataDir)).toBe(false);
  });

  it("names a data directory that it cannot write", async () => {
    const product = productFor();
    // A file blocks the folder's path, because permissions would not stop a test that runs as root.
    writeFileSync(product.dataDir, "");
    expect(await refusal(product)).toMatch(/Cannot write to the data directory .*FLEETWARDEN_DATA_DIR/);
  });

  it.each([LIVE, {}])(
    "names a database that it cannot reach, with %o, and hides its password",
    async (env) => {
      const DATABASE_URL = "postgres://fleet:open-sesame@127.0.0.1:9/fleet";
      const message = await refusal(productFor({ env: { ...env, DATABASE_URL } }));
      expect(message).toContain("DATABASE_URL");
      expect(message).not.toContain("open-sesame");
    },
  );
});

describe("a sandbox", () => {
  const product = new Product();
  beforeAll(async () => void (await product.start()));
  afterAll(() => product.remove());

  it("prints a link that signs in, and serves pages under a policy with a new nonce each time", async () => {
    const link = /Sign in: (\S+)/.exec(product.stdout)[1];
    const cookie = (await fetch(link, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
    const nonces = [];
    for (const path of ["/", "/tokens"]) {
      const page = await fetch(product.url + path, { headers: { cookie }, redirect: "manual" });
      const policy = page.headers.get("content-security-policy");
      const nonce = /script-src 'self' 'nonce-([^']+)';/.exec(policy)[1];
      const scripts = (await page.text()).match(/<script[^>]*>/g);
      expect(page.status).toBe(200);
      expect(policy).toMatch(/^default-src 'self';.*frame-ancestors 'none'/);
      expect(scripts.filter((script) => !script.includes(`nonce="${nonce}"`))).toEqual([]);
      nonces.push(nonce);
    }
    expect(nonces[0]).not.toBe(nonces[1]);
  });

  it("keeps its doors shut over real HTTP", async () => {
    const authorization = `Bearer ${product.token}`;
    expect(await json(product, "/api/health")).toEqual({ ok: true, mode: "sandbox", runner: "embedded" });
    expect(await rawStatus(product, "/api/fleet")).toBe(401);
    expect(await rawStatus(product, "/metrics")).toBe(401);
    expect(await rawStatus(product, "/fleet")).toBe(307);
    expect(await rawStatus(product, "/api/fleet", { connection: "upgrade", upgrade: "h2c" })).toBe(401);
    expect(await rawStatus(product, "/_next/../fleet")).toBe(400);
    expect(await rawStatus(product, "/sign-in", { host: "evil.example" })).toBe(403);
    expect(await rawStatus(product, "/api/fleet", { authorization, host: "evil.example" })).toBe(403);
    expect(await rawStatus(product, "/api/fleet", { authorization, origin: "https://evil.example" })).toBe(
      403,
    );
    expect((await product.api("PATCH", "/api/settings", { worker_onstart: "x".repeat(3e6) })).status).toBe(
      413,
    );
  });

  it("serves the worker protocol on the worker port alone, and nothing else there", async () => {
    const headers = { authorization: `Bearer ${product.token}` };
    for (const path of ["/", "/api/health", "/api/fleet", "/metrics"]) {
      expect((await fetch(product.workerUrl + path, { headers })).status).toBe(404);
    }
    expect(
      (await fetch(`${product.workerUrl}/register`, { method: "POST", headers, body: "{}" })).status,
    ).toBe(401);
    expect((await product.api("POST", "/register", {})).status).toBe(404);
  });

  it("answers `status` through the running server", async () => {
    await expect
      .poll(async () => (await json(product, "/api/fleet")).instances.length, PATIENTLY)
      .toBeGreaterThan(0);
    const status = JSON.parse((await product.run(["status", "--json"])).stdout);
    expect(status).toMatchObject({ mode: "sandbox", server_url: product.url, autonomy: "auto" });
    expect(status.dollars_per_hour).toBeGreaterThan(0);
  });

  it("outlives a logout, having no terminal", async () => {
    process.kill(product.pid, "SIGHUP");
    await expect.poll(() => product.stderr, PATIENTLY).toContain("Ignored SIGHUP");
    expect((await product.api("GET", "/api/health")).status).toBe(200);
  });

  it("refuses a second server on its data directory", async () => {
    const second = await product.run(["start"], { PORT: "0", FLEETWARDEN_WORKER_PORT: "0" });
    expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining(product.dataDir) });
    expect((await product.api("GET", "/api/fleet")).status).toBe(200);
  });

  it("counts failed sign-ins by the connection, whatever the client claims", async () => {
    const statuses = [];
    for (let guess = 0; guess < 11; guess++) {
      const headers = { "x-fleetwarden-peer": `10.0.0.${guess}`, "x-forwarded-for": `10.0.0.${guess}` };
      statuses.push(
        (await fetch(`${product.url}/api/sign-in`, { method: "POST", headers, body: '{"token": "x"}' }))
          .status,
      );
    }
    expect([statuses[0], statuses[10]]).toEqual([401, 429]);
  });

  it("stops cleanly with a console connected, having logged only JSON and never its token", async () => {
    await product.api("PATCH", "/api/settings", { max_instances: 7 });
    const stream = await product.api("GET", "/api/trpc/system.changed");
    expect(await product.stop()).toBe(0);
    // Reading the stream would fail if the connection had been cut rather than closed.
    expect(await stream.text()).toContain("event: connected");

    const logs = product.stderr
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(logs.filter(({ level }) => level === "error")).toEqual([]);
    expect(logs.at(-1)).toMatchObject({ level: "info", msg: "Stopped" });
    expect(product.stderr).not.toContain(product.token);
    expect(readdirSync(product.dataDir)).toEqual(["sandbox"]);
    expect(statSync(product.dataDir).mode & 0o077).toBe(0);
  });

  it("keeps its token and settings, and after a kill `status` reads what was stored", async () => {
    const { token } = product;
    await product.start();
    expect(product.token).toBe(token);
    expect(await json(product, "/api/settings")).toMatchObject({ max_instances: 7 });

    await product.stop("SIGKILL");
    const { status, stdout } = await product.run(["status"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /^Server +not running here.*\nMode +sandbox \(simulated\), autonomy auto\nQueue +\d+ waiting/m,
    );
  });
});

describe("an installation that has been live", () => {
  it("refuses to start without its key, and its sandbox touches nothing that is real", async () => {
    const real = await startReceiver((response) => response.writeHead(503).end());
    const env = { ...LIVE, VAST_URL: real.url, DEMAND_URL: real.url, FLEETWARDEN_HEARTBEAT_URL: real.url };
    const product = productFor({ env, args: ["--sandbox"] });
    mkdirSync(join(product.dataDir, "live"), { recursive: true });
    writeFileSync(join(product.dataDir, "live", "in-use"), "");

    const keyless = await product.run(["start"], { VAST_API_KEY: "" });
    expect(keyless).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/VAST_API_KEY is not set.*--sandbox/),
    });

    await product.start();
    await expect
      .poll(async () => (await json(product, "/api/fleet")).instances[0]?.vast_id, PATIENTLY)
      .toBeGreaterThan(0);
    expect(product.stdout).toContain("The sandbox does not use VAST_API_KEY or DEMAND_URL.");
    expect(real.requests).toEqual([]);
    expect(readdirSync(join(product.dataDir, "live"))).toEqual(["in-use"]);
  });
});

describePostgres("live mode on PostgreSQL", (server) => {
  it("has not begun when a command has only looked at it", async () => {
    const env = { ...LIVE, DATABASE_URL: await server.createEmptyDatabase() };
    const product = productFor({ env });
    const keyless = () => chooseMode(parseEnvironment({ ...product.env, VAST_API_KEY: "" }, secrets), {});
    expect(await keyless()).toBe("sandbox");
    expect((await product.run(["status"])).stdout).toMatch(/^Mode +live.*^Needs you .*worker_image/ms);
    expect(await keyless()).toBe("sandbox");
  });

  it("runs as one on two replicas, waits for a taken worker port, and remembers that it was live", async () => {
    const env = { ...LIVE, DEMAND_URL: NOWHERE, DATABASE_URL: await server.createEmptyDatabase() };
    const { port, release } = await takenPort();
    const [one, two] = await Promise.all([
      productFor({ env: { ...env, FLEETWARDEN_WORKER_PORT: port } }).start(),
      productFor({ env }).start(),
    ]);
    expect(two.token).toBe(one.token);
    expect(await json(two, "/api/health")).toMatchObject({ mode: "live" });
    expect(await json(two, "/api/settings")).toMatchObject({ autonomy: "approve", worker_image: null });

    expect(one.stderr).toMatch(/"level":"warn".*already in use.*FLEETWARDEN_WORKER_PORT/);
    release();
    await expect.poll(async () => (await fetch(`${one.workerUrl}/runner-id`)).status, PATIENTLY).toBe(401);

    const { db } = await server.connect(env.DATABASE_URL);
    const reconciling = async () => {
      const lease = await db.lease.findUnique({ where: { name: "reconcile" } });
      return [one, two].find(({ pid }) => lease?.holder?.includes(`-${pid}-`));
    };
    const leader = await vi.waitUntil(reconciling, PATIENTLY);
    const standby = leader === one ? two : one;
    // With a tick this long the lease would not expire, so only the death of its holder can free it.
    await standby.api("PATCH", "/api/settings", { tick_seconds: 600 });
    const leaseMs = async () =>
      (await db.lease.findUnique({ where: { name: "reconcile" } })).expiresAt - Date.now();
    await expect.poll(leaseMs, PATIENTLY).toBeGreaterThan(500_000);
    await leader.stop("SIGKILL");
    await vi.waitUntil(async () => (await reconciling()) === standby, PATIENTLY);

    const refusal = { status: 1, stderr: expect.stringContaining("has been live") };
    expect(await productFor({ env: { DATABASE_URL: env.DATABASE_URL } }).run(["start"])).toMatchObject(
      refusal,
    );
    expect(await standby.stop("SIGINT")).toBe(0);
    expect(await one.run(["start"], { VAST_API_KEY: "", DATABASE_URL: "" })).toMatchObject(refusal);
  });
});
