import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, it, onTestFinished } from "vitest";
import { HOUR_MS, MINUTE_MS, systemClock } from "@/server/core/clock";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { VirtualClock } from "@/sim/virtual/clock";
import { Network, ORIGINS } from "@/sim/virtual/network";
import { scripts } from "@/sim/virtual/scripts";
import type { WorldOptions } from "@/sim/world/options";
import { World } from "@/sim/world/world";
import { localPacer } from "@/test/pacer";
import type { ProviderError } from "../types";
import { createVastClient } from "./client";
import type { VastOptions } from "./transport";

const KEY = "the-account-key";
const QUERY = { filter: DEFAULT_SETTINGS.offer_filter, diskGb: 250, excludeHostIds: [] };
const ORDER = {
  offerId: 1010,
  label: "w1",
  image: "acme/w",
  diskGb: 250,
  env: { A: "an-env-secret" },
  onstart: "run",
};

function market(options: Partial<WorldOptions> = {}, client: Partial<VastOptions> = {}) {
  const clock = new VirtualClock(new Date("2026-03-02T12:00:00Z"));
  const world = new World({
    seed: 1,
    clock,
    vastApiKey: KEY,
    sshPortOf: () => 40_022,
    options: { listLagSeconds: 0, ...options },
  });
  const network = new Network(clock);
  network.mount(ORIGINS.vast, world.handleVast);
  const vast = createVastClient({
    url: `${ORIGINS.vast}/`,
    apiKey: KEY,
    fetch: network.fetch,
    clock,
    pacer: localPacer(clock),
    ...client,
  });
  const rent = (offerId = ORDER.offerId) => vast.create({ ...ORDER, offerId }, async () => {});
  return { clock, world, network, vast, rent };
}

const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable("the call succeeded"),
    (error: ProviderError) => error,
  );

describe("searching", () => {
  it("asks for a few rows in the API's units, and prices the disk", async () => {
    const { vast, network } = market({ hosts: [{ dollarsPerHour: 0.4, diskDollarsPerGbMonth: 0.144 }] });
    const { offers } = await vast.search({
      ...QUERY,
      filter: "gpu_ram>12.5 machine_id notin [7]",
      excludeHostIds: [8],
    });
    expect(network.calls[0]?.body).toEqual({
      verified: { eq: true },
      external: { eq: false },
      rentable: { eq: true },
      gpu_ram: { gt: 12_500 },
      machine_id: { notin: [7, 8] },
      type: "on-demand",
      order: [["dph_total", "asc"]],
      limit: 64,
      allocated_storage: 250,
    });
    expect(offers).toMatchObject([
      {
        id: 1010,
        hostId: 101,
        ramGb: 257,
        dollarsPerHour: expect.closeTo(0.45),
        diskDollarsPerHour: expect.closeTo(0.05),
      },
    ]);
  });

  it("skips an incomplete offer and one that leaked through the filter, and uses the rest", async () => {
    const { vast } = market({ hosts: [{ cpuCores: null }, { cudaVersion: 12.4 }, {}] });
    const { offers, removed } = await vast.search(QUERY);
    expect(offers.map((offer) => offer.hostId)).toEqual([103]);
    expect(removed).toEqual({ incomplete_offer: 1, "cuda_vers>=13.0": 1 });
  });

  it.each(["external=false rentable=true verified=true", "external=true"])(
    "keeps offers, whose `external` is null, for %j",
    async (filter) => {
      const { vast } = market({ hosts: [{}] });
      expect(await vast.search({ ...QUERY, filter })).toMatchObject({ offers: [{ hostId: 101 }] });
    },
  );

  it("says what each clause removed when nothing is left", async () => {
    const { vast } = market({ hosts: [{ ramGb: 64 }, { ramGb: 128 }, { dollarsPerHour: 2 }, {}] });
    expect(await vast.search({ ...QUERY, excludeHostIds: [104] })).toEqual({
      offers: [],
      removed: { "cpu_ram>=240": 2, "dph<=0.9": 1, host_excluded: 1 },
    });
  });

  it("reports when the day's quota comes back, and other calls go on", async () => {
    const { vast, network } = market({ searchRowsPerDay: 1 });
    await vast.search(QUERY);
    const failure = await failureOf(vast.search(QUERY));
    expect(failure.code).toBe("search_quota_exceeded");
    expect((failure.retryAfterMs ?? 0) / HOUR_MS).toBeCloseTo(12, 1);
    await expect(vast.list()).resolves.toEqual([]);

    network.intercept("search", scripts.reply(429, { error: "search_quota_exceeded" }));
    expect(((await failureOf(vast.search(QUERY))).retryAfterMs ?? 0) / HOUR_MS).toBeCloseTo(12, 1);
  });
});

describe("creating", () => {
  it("keeps to vast.ai's pace when many are asked for at once, and marks each just before it leaves", async () => {
    const { vast, world, network, clock } = market();
    const markedAtMs: number[] = [];
    const mark = async () => void markedAtMs.push(clock.now().getTime());
    await Promise.all([1010, 1020, 1030].map((offerId) => vast.create({ ...ORDER, offerId }, mark)));
    expect(world.rentals.map((rental) => rental.env)).toEqual([ORDER.env, ORDER.env, ORDER.env]);
    expect(world.rateLimitedCalls).toBe(0);
    expect(network.calls.map((call) => call.atMs)).toEqual(markedAtMs);
  });

  it("sends nothing when the mark fails", async () => {
    const { vast, network } = market();
    const lost = new Error("lease lost");
    await expect(vast.create(ORDER, () => Promise.reject(lost))).rejects.toBe(lost);
    expect(network.calls).toEqual([]);
  });

  it("takes an id as proof of an instance, whatever else the reply says", async () => {
    const { network, rent } = market();
    network.intercept("create", scripts.reply(200, { success: false, new_contract: 9002 }));
    await expect(rent()).resolves.toBe(9002);
  });

  it.each([
    ["a timeout", scripts.commitThen(scripts.timeOut), "unclear"],
    ["a 502", scripts.badGateway, "unclear"],
    ["a bare failure inside a 200", scripts.reply(200, { success: false }), "unclear"],
    ["a success without an id", scripts.reply(200, { success: true }), "unclear"],
    [
      "no_such_ask inside a 400",
      scripts.reply(400, { error: "invalid_args", msg: "error 404/3603: no_such_ask  x" }),
      "offer_unavailable",
    ],
    ["no_such_ask as a 410", scripts.reply(410, { error: "no_such_ask" }), "offer_unavailable"],
    [
      "no credit",
      scripts.reply(400, { success: false, error: "insufficient_credit" }),
      "insufficient_credit",
    ],
    ["a spending limit", scripts.reply(400, { success: false, error: "spend_rate_limit" }), "rejected"],
    ["a 403 about the offer", scripts.reply(403, { success: false, error: "invalid_args" }), "rejected"],
    ["a 403 about the caller", scripts.reply(403, { msg: "This action requires login." }), "key_refused"],
    [
      "an expired session",
      scripts.reply(404, { msg: "Session expired. Please log in again." }),
      "key_refused",
    ],
    ["a redirect", scripts.reply(308), "rejected"],
    ["a 429", scripts.rateLimited(), "rate_limited"],
  ])("sends one request only, and classifies %s", async (_, script, code) => {
    const { network, rent } = market();
    network.intercept("create", script);
    expect((await failureOf(rent())).code).toBe(code);
    expect(network.calls).toHaveLength(1);
  });
});

describe("listing", () => {
  function withInstances(count: number) {
    const parts = market();
    for (let n = 0; n < count; n++) parts.world.addForeignInstance(`w${n}`);
    return parts;
  }
  const laterPage = { when: (call: { url: URL }) => call.url.searchParams.has("after_token") };

  it("reads every page, and asks again for one that met a 429", async () => {
    const { vast, network, world } = withInstances(51);
    network.intercept("list", scripts.rateLimited(), { ...laterPage, times: 1 });
    expect((await vast.list()).map((row) => row.id)).toEqual(world.rentals.map((rental) => rental.id));
    expect(world.rateLimitedCalls).toBe(0);
  });

  it("discards the first page when the second cannot be had", async () => {
    const { vast, network } = withInstances(26);
    network.intercept("list", scripts.rateLimited(), laterPage);
    expect((await failureOf(vast.list())).code).toBe("rate_limited");
  });

  it.each([
    [
      "a retired endpoint",
      scripts.reply(410, { error: "deprecated_endpoint" }),
      "HTTP 410: deprecated_endpoint",
    ],
    ["a failure inside a 200", scripts.reply(200, { success: false, instances: [] }), "success: false"],
    ["a reason given as `message`", scripts.reply(400, { message: "bad cursor" }), "HTTP 400: bad cursor"],
    ["an empty object", scripts.reply(200, {}), '"instances" is missing'],
    ["an empty body", scripts.reply(200), "an empty body"],
    ["a row without an id", scripts.reply(200, { instances: [{ label: "w1" }] }), '"instances.0.id"'],
    [
      "fewer rows than it counts",
      scripts.edit((page: object) => ({ ...page, next_token: null })),
      "only 25 of its 26",
    ],
    ["a cursor that goes round", scripts.reply(200, { instances: [], next_token: "a" }), "had not ended"],
  ])("fails on %s, and names it", async (_, script, cause) => {
    const { vast, network } = withInstances(26);
    network.intercept("list", script);
    await expect(vast.list()).rejects.toThrow(cause);
  });

  it("gives addresses and prices, and none of the row's secrets", async () => {
    const { vast, rent, clock } = market({ hosts: [{}] });
    await rent();
    clock.advance(10 * MINUTE_MS);
    const [row] = await vast.list();
    expect(row).toMatchObject({
      label: "w1",
      vastStatus: "running",
      statusMessage: "success, running acme/w",
      dollarsPerHour: expect.closeTo(0.5),
      diskDollarsPerHour: expect.closeTo(0.05),
      createdAt: new Date("2026-03-02T12:00:00Z"),
      sshDirect: { host: "127.0.0.1", port: 40_022 },
    });
    expect(JSON.stringify(row)).not.toMatch(/an-env-secret|container-key/);
  });

  it("reads nonsense in a field as unknown, and a host's text as plain text", async () => {
    const { vast, network } = market();
    const row = {
      id: 7,
      dph_total: "free",
      ports: [22],
      gpu_util: 0,
      gpu_temp: 0,
      start_date: 1e99,
      status_msg: `\x1b[2Jhi\0 ${KEY}`,
    };
    network.intercept("list", scripts.reply(200, { instances: [row] }));
    expect(await vast.list()).toMatchObject([
      {
        id: 7,
        label: null,
        dollarsPerHour: null,
        sshDirect: null,
        gpuUtilPercent: null,
        createdAt: null,
        statusMessage: "hi [redacted]",
      },
    ]);
  });
});

describe("acting on an instance", () => {
  it("stops, starts, reboots and destroys it, and a second destroy is confirmed too", async () => {
    const { vast, rent, world, clock } = market();
    const id = await rent();
    await vast.stop(id);
    clock.advance(MINUTE_MS);
    expect(await vast.show(id)).toMatchObject({ vastStatus: "exited", intendedStatus: "stopped" });
    await vast.start(id);
    await vast.reboot(id);
    await vast.destroy(id);
    await vast.destroy(id);
    expect(world.state.events.map((event) => event.kind)).toEqual([
      "create",
      "stop",
      "start",
      "reboot",
      "destroy",
    ]);
    expect(await vast.show(id)).toBeNull();
  });

  it("reports a start that was only queued", async () => {
    const { vast, rent, world } = market();
    const id = await rent();
    world.stopUnasked(id);
    world.rental(id).host.taken = true;
    expect((await failureOf(vast.start(id))).code).toBe("resources_unavailable");
  });

  it.each([
    ["a 429", scripts.rateLimited()],
    ["an HTML 502", scripts.badGateway],
    ["a failure inside a 200", scripts.reply(200, { success: false })],
    ["an empty 200", scripts.reply(200, {})],
    ["a proxy's 404", scripts.reply(404, "Not Found")],
    ["a 500 that names no such instance", scripts.reply(500, { error: "no_such_instance" })],
  ])("does not take %s as confirming a destroy", async (_, script) => {
    const { vast, network } = market();
    network.intercept("destroy", script);
    expect((await failureOf(vast.destroy(9001))).code).not.toBe("no_such_instance");
  });

  it("never reads a refused key as an instance that is gone", async () => {
    const { vast } = market({}, { apiKey: "a-revoked-key" });
    for (const call of [
      () => vast.destroy(9001),
      () => vast.show(9001),
      () => vast.list(),
      () => vast.stop(9001),
    ]) {
      expect(await failureOf(call())).toMatchObject({
        code: "key_refused",
        message: expect.stringMatching(/^The key was refused/),
      });
    }
  });

  it("attaches a key that is already there without complaint", async () => {
    const { vast, rent, world } = market();
    const id = await rent();
    await vast.attachSshKey(id, "ssh-ed25519 AAAA");
    await vast.attachSshKey(id, "ssh-ed25519 AAAA");
    expect(world.rental(id).authorizedKeys).toEqual(["ssh-ed25519 AAAA"]);
  });

  it("waits for the log's upload, and fetches it without the key", async () => {
    const { vast, rent, network } = market();
    const id = await rent();
    expect(await vast.logs(id)).toContain("No such container");
    expect(network.callsTo("log_file").map((call) => call.status)).toEqual([403, 200]);
  });
});

describe("being told to slow down", () => {
  it.each([
    [0, null],
    [1, 3_000],
    [2, null],
    [3, 3_000],
    [4, 3_000],
  ])("understands form %i of the 429", async (form, retryAfterMs) => {
    const { vast, network } = market();
    network.intercept("list", scripts.rateLimited(form));
    expect(await failureOf(vast.list())).toMatchObject({ code: "rate_limited", retryAfterMs });
  });

  it("holds back the endpoint's next caller for the time that was named", async () => {
    const { vast, network } = market();
    network.intercept("list", scripts.rateLimited(3), { times: 1 });
    await failureOf(vast.list());
    await vast.list();
    const [first, second] = network.calls;
    expect((second?.atMs ?? 0) - (first?.atMs ?? 0)).toBeGreaterThanOrEqual(3_000);
  });
});

describe("money", () => {
  it.each([
    [{ credit: 25, balance: 0 }, 25],
    [{ credit: 0, balance: -3 }, -3],
    [{ balance: 8 }, 8],
  ])("reads the credit in %j", async (user, dollars) => {
    const { vast, network } = market();
    network.intercept("user", scripts.reply(200, user));
    expect(await vast.creditDollars()).toBe(dollars);
  });

  it("does not read a missing credit as none", async () => {
    const { vast, network } = market();
    network.intercept("user", scripts.reply(200, { id: 5 }));
    expect((await failureOf(vast.creditDollars())).code).toBe("unclear");
  });

  it("reads a total for each instance over several pages, and misses no part of the first day", async () => {
    const { vast, world, clock } = market({ stepSeconds: 3_600, hosts: Array(120).fill({}) });
    const noon = clock.now();
    for (let n = 0; n < 120; n++) world.addForeignInstance(null);
    clock.advance(24 * HOUR_MS);
    const total = (charges) => charges.reduce((sum, charge) => sum + charge.dollars, 0);

    const both = await vast.charges(noon, clock.now());
    expect(both).toHaveLength(120);
    expect(total(both)).toBeCloseTo(world.state.dollarsBilled, 0);
    expect(total(await vast.charges(noon, noon)) / total(both)).toBeCloseTo(0.5, 1);
  });
});

describe("over a real connection", () => {
  async function clientOf(listener: RequestListener, timeoutMs?: number) {
    const server = createServer(listener).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return createVastClient({ url, apiKey: KEY, fetch, clock: systemClock, pacer: async () => 0, timeoutMs });
  }

  it("gives up on a reply that stalls half way", async () => {
    const vast = await clientOf((_, response) => void response.write('{"instances":['), 200);
    expect(await failureOf(vast.list())).toMatchObject({
      code: "unclear",
      message: expect.stringContaining("timed out"),
    });
  });

  it("stops reading a reply that never ends", async () => {
    const vast = await clientOf((_, response) => {
      const pour = () => void response.write(Buffer.alloc(1 << 20, " "));
      response.on("drain", pour);
      pour();
    });
    await expect(vast.list()).rejects.toThrow("larger than 8 MiB");
  });

  it("follows no redirect, and quotes no key", async () => {
    const paths: unknown[] = [];
    const vast = await clientOf((request, response) => {
      paths.push(request.url);
      if (request.method === "DELETE") response.writeHead(301, { location: "/elsewhere" }).end();
      else response.writeHead(400).end(`bad header ${request.headers.authorization}`);
    });
    await expect(vast.destroy(1)).rejects.toThrow("a redirect");
    expect((await failureOf(vast.stop(1))).message).toContain("bad header Bearer [redacted]");
    expect(paths).toEqual(["/api/v0/instances/1/", "/api/v0/instances/1/"]);
  });
});

describe("a reply with far more than was asked for", () => {
  const answering = (body) =>
    market({}, { fetch: async () => Response.json(body()), pacer: async () => 0 }).vast;
  const rows = (count) => Array.from({ length: count }, (_, index) => ({ id: index + 1 }));

  it("spoils a listing, on one page or over many", async () => {
    await expect(answering(() => ({ instances: rows(10_001) })).list()).rejects.toThrow(
      '"instances" is missing or malformed',
    );
    let page = 0;
    const results = Array(10_000).fill({ source: "instance-1", amount: 1, metadata: null });
    const endless = answering(() => ({ results, next_token: `${++page}` }));
    await expect(endless.charges(new Date(0), new Date(1))).rejects.toThrow("had not ended after 8 pages");
  });

  it("is cut short in a search", async () => {
    const { removed } = await answering(() => ({ offers: Array(500_000).fill(0) })).search(QUERY);
    expect(removed).toEqual({ incomplete_offer: 1_000 });
  });
});
