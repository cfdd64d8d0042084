// The fixtures are written by hand from vast.ai's documentation and its clients. None was recorded from the service.
import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { VirtualClock } from "@/sim/virtual/clock";
import { providerStatus } from "../status";
import type { Provider } from "../types";
import { createVastClient } from "./client";
import charges from "./fixtures/charges.json";
import create from "./fixtures/create.json";
import errors from "./fixtures/errors.json";
import list from "./fixtures/list.json";
import offers from "./fixtures/offers.json";
import show from "./fixtures/show.json";
import user from "./fixtures/user.json";

/** A client whose calls are answered with these bodies in turn. A string is sent as it is. */
function answering(bodies: unknown[], init: ResponseInit = {}) {
  const left = bodies.map((body) => (typeof body === "string" ? body : JSON.stringify(body)));
  return createVastClient({
    url: "http://127.0.0.1:7001",
    apiKey: "the-account-key",
    fetch: async () => new Response(left.shift(), init),
    clock: new VirtualClock(new Date("2026-09-22T12:00:00Z")),
    pacer: async () => 0,
  });
}

const ORDER = { offerId: 7001, label: "w1", image: "acme/w", diskGb: 40, env: {}, onstart: "" };
const CALLS = {
  search: (vast: Provider) => vast.search({ filter: "cuda_vers>=12.8", diskGb: 40, excludeHostIds: [] }),
  create: (vast: Provider) => vast.create(ORDER, async () => {}),
  list: (vast: Provider) => vast.list(),
  show: (vast: Provider) => vast.show(9001),
  start: (vast: Provider) => vast.start(9001),
  destroy: (vast: Provider) => vast.destroy(9001),
  logs: (vast: Provider) => vast.logs(9001),
  user: (vast: Provider) => vast.creditDollars(),
};

const RUNNING = {
  id: 9001,
  label: "w1",
  hostId: 31,
  image: "acme/w",
  vastStatus: "running",
  intendedStatus: "running",
  statusMessage: "success, running acme/w",
  gpuName: "RTX 4090",
  gpuCount: 1,
  ramGb: 64,
  cpuCores: 16,
  location: "Texas, US",
  gpuUtilPercent: 87.5,
  isBid: false,
  gpuTempCelsius: 61,
  memoryUsedGb: 6.2,
  memoryLimitGb: 62.5,
  dollarsPerHour: 0.37,
  diskDollarsPerHour: 0.01,
  createdAt: new Date("2026-09-21T14:13:20.500Z"),
  contractEndsAt: new Date("2026-11-18T11:06:40Z"),
  sshDirect: { host: "203.0.113.7", port: 40_022 },
  sshProxy: { host: "ssh4.vast.example", port: 12_000 },
  ownNumbers: { FLEETWARDEN_SUPERVISED: 1 },
};

const listed = async (label: string | null) =>
  (await answering(list).list()).find((row) => row.label === label);

describe("offers", () => {
  it("are read in our units", async () => {
    expect((await CALLS.search(answering([offers]))).offers[0]).toEqual({
      id: 7001,
      hostId: 31,
      gpuName: "RTX 4090",
      gpuCount: 1,
      ramGb: 64,
      cpuCores: 16,
      location: "Texas, US",
      dollarsPerHour: 0.37,
      diskDollarsPerHour: expect.closeTo(0.01, 6),
      downloadDollarsPerGb: 0.004,
      downloadMbitPerSecond: 912.4,
      floorDollarsPerHour: 0.2,
      reliability: 0.99,
      contractHoursLeft: 1_500,
    });
  });

  it("survive nulls and untidy text, and those that leaked through the filter are counted", async () => {
    const found = await CALLS.search(answering([offers]));
    expect(found.offers.slice(1)).toMatchObject([
      { id: 7002, hostId: 31, gpuCount: 2, ramGb: 128 },
      {
        id: 7003,
        cpuCores: 64,
        location: null,
        reliability: null,
        contractHoursLeft: null,
        downloadMbitPerSecond: null,
        diskDollarsPerHour: expect.closeTo(0.01, 6),
      },
      { id: 7004, gpuName: "RTX 4090", location: "SE" },
    ]);
    expect(found.removed).toEqual({ incomplete_offer: 1, "verified=true": 1, "cuda_vers>=12.8": 1 });
  });
});

describe("instances", () => {
  it("are read alike from the list and by id", async () => {
    expect(await listed("w1")).toEqual(RUNNING);
    expect(await answering([show.running]).show(9001)).toEqual(RUNNING);
    expect(await answering([show.portsAsNumbers]).show(9001)).toEqual({ ...RUNNING, sshDirect: null });
    expect(await answering([show.gone]).show(9001)).toBeNull();
  });

  it("have our own statuses, on every page", async () => {
    const rows = await answering(list).list();
    const statuses = rows.map((row) => ({ label: row.label, ...providerStatus(row) }));
    const sound = { meantToRun: true, abandoned: false, startError: null, badImage: false };
    expect(statuses).toEqual([
      { ...sound, label: "w1", container: "running" },
      { ...sound, label: "new", container: "provisioning" },
      { ...sound, label: "stopped", container: "stopped", meantToRun: false },
      { ...sound, label: "abandoned", container: "booting", meantToRun: false, abandoned: true },
      { ...sound, label: "no runtime", container: "booting", startError: "lasting" },
      { ...sound, label: "bad GPU", container: "booting", startError: "lasting" },
      { ...sound, label: "offline", container: "unreachable" },
      { ...sound, label: "missed sample", container: "running" },
      { ...sound, label: "jupyter", container: "running" },
      { ...sound, label: null, container: "provisioning", meantToRun: false },
    ]);
  });

  it("are unknown, and not zero, wherever a field is null", async () => {
    expect(Object.entries((await listed(null)) ?? {}).filter(([, value]) => value !== null)).toEqual([
      ["id", 9010],
    ]);
  });

  it.each(["missed sample", "stopped"])("have no GPU reading in the row labelled %j", async (label) => {
    expect(await listed(label)).toMatchObject({ gpuUtilPercent: null, gpuTempCelsius: null });
  });

  it("take SSH on the proxy's next port when they run Jupyter", async () => {
    expect(await listed("jupyter")).toMatchObject({ sshDirect: null, sshProxy: { port: 12_001 } });
  });

  it("price their disk by its size when its cost by the hour is left out", async () => {
    expect((await listed("jupyter"))?.diskDollarsPerHour).toBeCloseTo(0.01, 6);
  });
});

it("takes a create that names an instance as made, and one that says nothing as unclear", async () => {
  expect(await CALLS.create(answering([create.created]))).toBe(9001);
  expect(await CALLS.create(answering([create.createdDespiteFailure]))).toBe(9002);
  await expect(CALLS.create(answering([create.failedWithoutReason]))).rejects.toMatchObject({
    code: "unclear",
  });
});

it("finds the credit under either name, and does not take its absence for none", async () => {
  const accounts = [user.prepaid, user.creditOnly, user.balanceOnly, user.inDebt];
  expect(await Promise.all(accounts.map((body) => answering([body]).creditDollars()))).toEqual([
    25, 25, 12.5, -3.25,
  ]);
  await expect(answering([user.neither]).creditDollars()).rejects.toMatchObject({ code: "unclear" });
});

it("reads the charges of instances from every page, and leaves out a volume's", async () => {
  expect(await answering(charges).charges(new Date("2026-09-21"), new Date("2026-09-22"))).toEqual([
    { vastId: 9001, label: "w1", dollars: 1.2 },
    { vastId: 9003, label: null, dollars: 0.24 },
    { vastId: 9004, label: null, dollars: 0 },
  ]);
});

it.each(errors)("understands $name", async ({ call, status, headers, body, code, retryAfterMs }) => {
  await expect(CALLS[call](answering([body], { status, headers }))).rejects.toMatchObject({
    code,
    retryAfterMs,
  });
});

it.each(["no_such_instance", "not_found"])("takes %s as the end of a destroy", async (error) => {
  await expect(
    answering([{ success: false, error }], { status: 404 }).destroy(9001),
  ).resolves.toBeUndefined();
});

describe.each([
  ["list", list.at(0), list.slice(1)],
  ["show", show.running, []],
  ["create", create.created, []],
  ["create", create.failedWithoutReason, []],
  ["user", user.prepaid, []],
  ["user", user.neither, []],
])("the secrets in a reply to %s", (call, body, laterPages) => {
  const text = JSON.stringify(body);

  it.each([
    ["whole", text, 200],
    ["cut short", text.slice(0, -2), 200],
    ["cut short under an error's status", text.slice(0, -2), 502],
    ["under an error's status", text, 400],
    ["in another shape", `[${text}]`, 200],
    ["without its ids", text.replaceAll('"id":', '"key":'), 200],
  ])("reach neither the result nor the error when it comes %s", async (_, sent, status) => {
    expect(sent).toContain("secret-");
    const outcome = await CALLS[call](answering([sent, ...laterPages], { status })).catch((error) => error);
    expect(inspect(outcome, { depth: null })).not.toContain("secret-");
  });
});
