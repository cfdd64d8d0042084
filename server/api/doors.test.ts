import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, it } from "vitest";
import { DAY_MS, MINUTE_MS } from "@/server/core/clock";
import { PACKAGE_ROOT } from "@/server/core/package";
import { OPERATOR_TOKEN, testApi } from "@/test/api";
import { createHarness, type Harness } from "@/test/harness";
import { MAX_FAILED_SIGN_INS, MAX_GUESSED_BEARERS, PEER_HEADER } from "./auth/attempts";
import { MAX_BODY_BYTES } from "./body";
import { guardPage } from "./pages";
import { PROCEDURES } from "./procedures";
import { appRouter } from "./root";
import { ROUTES } from "./routes";

/** Every route and procedure of the API. New ones are picked up by these tests automatically. */
const DOORS = [
  ...ROUTES.map(({ method, path, access }) => ({ method, path: path.replace(/\{\w+\}/g, "1"), access })),
  ...PROCEDURES.map(({ name, type, access }) => ({
    method: type === "mutation" ? "POST" : "GET",
    path: `/api/trpc/${name}`,
    access,
  })),
];

const OPEN = ["GET /api/health", "GET /api/sign-in", "POST /api/sign-in", "GET /api/trpc/system.health"];

const nameOf = ({ method, path }) => `${method} ${path}`;
const CLOSED = DOORS.filter((door) => !OPEN.includes(nameOf(door)));
const CHANGING = CLOSED.filter(
  ({ method, path }) => method !== "GET" && !["/api/sign-out", "/api/mcp"].includes(path),
);

let h: Harness;
let api: ReturnType<typeof testApi>;

beforeEach(async () => {
  h = await createHarness();
  api = testApi(h.ctx);
});

/** Lists the routes and procedures that did not give the expected answer, with the answer that each gave. */
async function otherThan(
  expected: string,
  doors: typeof DOORS,
  headers: Record<string, string | null>,
  body: unknown = {},
) {
  const others: string[] = [];
  for (const door of doors) {
    const response = await api.rest(
      door.method,
      door.path,
      door.method === "GET" ? undefined : body,
      headers,
    );
    const json = response.ok || response.status === 303 ? {} : await response.json();
    const answer = `${response.status} ${json.code ?? json.error?.data.code}`;
    if (answer !== expected) others.push(`${nameOf(door)}: ${answer}`);
  }
  return others;
}

function signIn(token: string, headers: Record<string, string> = {}) {
  return api.rest("POST", "/api/sign-in", { token }, { authorization: null, ...headers });
}

async function sessionOf(token: string) {
  const cookie = (await signIn(token)).headers.get("set-cookie").split(";")[0];
  return { authorization: null, cookie };
}

async function sessionStatus(headers: Record<string, string | null>) {
  return (await api.rest("GET", "/api/session", undefined, headers)).status;
}

describe("every route and procedure", () => {
  it("is open only if it is health or sign-in", () => {
    expect(
      DOORS.filter((door) => door.access === "open")
        .map(nameOf)
        .sort(),
    ).toEqual(OPEN.toSorted());
    expect(DOORS.filter((door) => !door.access)).toEqual([]);
    expect(CLOSED.map(nameOf)).toEqual(
      expect.arrayContaining(["GET /metrics", "POST /api/instances/1/destroy"]),
    );
  });

  it.each([
    ["no token", { authorization: null }],
    ["a wrong token", { authorization: `Bearer ${OPERATOR_TOKEN}x` }],
    ["an empty token", { authorization: "Bearer " }],
    [
      "a forged cookie",
      { authorization: null, cookie: `fleetwarden_test=0.9999999999999.${"a".repeat(43)}` },
    ],
  ])("answers 401 to %s", async (_what, headers) => {
    expect(await otherThan("401 unauthorized", CLOSED, headers)).toEqual([]);
  });

  it("answers 401 before it looks at the host, the site, the body or whether the route exists", async () => {
    const headers = { authorization: null, host: "evil.example", origin: "https://evil.example" };
    const unknown = ["/api/nothing", "/api/trpc/no.thing", "/api/trpc/system.health,tokens.list?batch=1"];
    const doors = [...CLOSED, ...unknown.map((path) => ({ method: "GET", path, access: undefined }))];
    expect(await otherThan("401 unauthorized", doors, headers, "{not json")).toEqual([]);
  });

  it("checks the caller inside each procedure too", async () => {
    const stranger = appRouter.createCaller({
      ...api.services,
      caller: null,
      isStillSignedIn: async () => false,
    });
    for (const { name } of PROCEDURES.filter(({ access }) => access !== "open")) {
      const call = name.split(".").reduce((parent, key) => parent[key], stranger);
      await expect(call({}), name).rejects.toMatchObject({ cause: { status: 401 } });
    }
  });

  it("lets a read-only token change nothing, and take no backup", async () => {
    const { token } = await api.trpc.tokens.create({ name: "viewer", role: "read_only" });
    const headers = { authorization: `Bearer ${token}` };
    const doors = [...CHANGING, { method: "GET", path: "/api/backup", access: undefined }];
    expect(await otherThan("403 read_only", doors, headers)).toEqual([]);
    expect((await api.rest("GET", "/api/fleet", undefined, headers)).status).toBe(200);
  });

  it("lets a token for MCP in nowhere else", async () => {
    const { token } = await api.trpc.tokens.create({ name: "assistant", role: "mcp" });
    const headers = { authorization: `Bearer ${token}` };
    const doors = CLOSED.filter(({ path }) => path !== "/api/mcp");
    expect(await otherThan("403 mcp_only", doors, headers)).toEqual([]);
    expect((await signIn(token)).status).toBe(403);
    const page = await guardPage(
      api.services,
      new URL("http://localhost/"),
      new Headers({ ...headers, host: "localhost" }),
    );
    expect(page.headers.get("location")).toBe("/sign-in");
  });

  it("refuses a foreign Host header", async () => {
    expect(await otherThan("403 foreign_host", DOORS, { host: "localhost.evil.example:3000" })).toEqual([]);
  });

  it.each([
    { origin: "https://evil.example" },
    { origin: "http://localhost:8080" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site", "sec-fetch-dest": "image" },
    { "sec-fetch-site": "same-site", "sec-fetch-dest": "empty" },
  ])("refuses a signed-in browser's request with %o", async (headers) => {
    const session = await sessionOf(OPERATOR_TOKEN);
    expect(await otherThan("403 cross_site", DOORS, { ...session, ...headers })).toEqual([]);
  });

  it("refuses another site's form, though it navigates like a link", async () => {
    const form = { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" };
    expect(
      await otherThan("403 cross_site", CHANGING, { ...(await sessionOf(OPERATOR_TOKEN)), ...form }),
    ).toEqual([]);
  });

  it("refuses a body past the limit", async () => {
    expect(await otherThan("413 body_too_large", CHANGING, {}, " ".repeat(MAX_BODY_BYTES + 1))).toEqual([]);
  });

  it("is reached through the one handler, from every route file", () => {
    const files = filesOfApp().filter((file) => /(^|\/)route\.[jt]sx?$/.test(file));
    expect(files).toContain("metrics/route.ts");
    for (const file of files) {
      const source = readFileSync(join(PACKAGE_ROOT, "app", file), "utf8");
      expect(source, file).toMatch(
        /^export \{(\s*serveApi as [A-Z]+,?)+\s*\} from "@\/server\/api\/runtime";\n$/,
      );
    }
  });
});

function filesOfApp() {
  return readdirSync(join(PACKAGE_ROOT, "app"), { recursive: true, encoding: "utf8" });
}

describe("pages", () => {
  const visit = (path: string, headers = {}) =>
    guardPage(
      api.services,
      new URL(path, "http://localhost"),
      new Headers({ host: "localhost", ...headers }),
    );

  it("all send a stranger to sign in, but for the sign-in page", async () => {
    const paths = filesOfApp()
      .filter((file) => file.endsWith("page.tsx"))
      .map((file) => `/${file.replace(/\(\w+\)\/|\/?page\.tsx$/g, "")}`);
    const served = [];
    for (const path of paths) if (!(await visit(path))) served.push(path);

    expect(paths).toContain("/tokens");
    expect(served).toEqual(["/sign-in"]);
    expect((await visit("/fleet?state=running")).headers.get("location")).toBe(
      "/sign-in?next=%2Ffleet%3Fstate%3Drunning",
    );
  });

  it("are served with a session, under our own names only", async () => {
    const { cookie } = await sessionOf(OPERATOR_TOKEN);
    expect(await visit("/fleet", { cookie })).toBeNull();
    await expect(visit("/fleet", { cookie, host: "evil.example" })).rejects.toMatchObject({
      code: "foreign_host",
    });
  });
});

describe("our own hosts and origins", () => {
  it.each(["localhost:3000", "127.0.0.1:3000", "[::1]:3000", "10.0.0.7", "fleet.example.com"])(
    "include %s",
    async (host) => {
      api = testApi({ ...h.ctx, config: { ...h.ctx.config, publicUrl: "https://fleet.example.com" } });
      expect(await sessionStatus({ host, origin: `http://${host}`, "sec-fetch-site": "same-origin" })).toBe(
        200,
      );
      // A proxy may pass on its own address as the host.
      expect(await sessionStatus({ host, origin: "https://fleet.example.com" })).toBe(200);
    },
  );
});

describe("Inngest's route", () => {
  it("does not exist until Inngest is configured, and then needs no token of ours", async () => {
    const call = () => api.rest("POST", "/api/inngest", {}, { authorization: null });
    expect((await call()).status).toBe(404);
    api = testApi(h.ctx, { inngest: async () => new Response(null, { status: 206 }) });
    expect((await call()).status).toBe(206);
  });

  it("is closed to other sites, since in dev mode it trusts whoever calls", async () => {
    api = testApi(h.ctx, { inngest: async () => new Response() });
    const doors = [{ method: "POST", path: "/api/inngest", access: undefined }];
    expect(await otherThan("403 cross_site", doors, { origin: "https://evil.example" })).toEqual([]);
    expect(await otherThan("403 foreign_host", doors, { host: "evil.example" })).toEqual([]);
  });
});

describe("signing in", () => {
  it("sets a cookie that is HttpOnly and SameSite, does not hold the token, and is Secure over HTTPS", async () => {
    const cookie = (await signIn(OPERATOR_TOKEN)).headers.get("set-cookie");
    expect(cookie).toMatch(/; HttpOnly; SameSite=Lax$/);
    expect(cookie).not.toContain(OPERATOR_TOKEN);

    api = testApi({ ...h.ctx, config: { ...h.ctx.config, publicUrl: "https://fleet.example.com" } });
    expect((await signIn(OPERATOR_TOKEN, { host: "fleet.example.com" })).headers.get("set-cookie")).toContain(
      "; Secure",
    );
  });

  it("works by a link followed from another site, which leaves no token in the address", async () => {
    const follow = (token: string) =>
      api.rest("GET", `/api/sign-in?token=${token}`, undefined, {
        authorization: null,
        "sec-fetch-site": "cross-site",
        "sec-fetch-dest": "document",
      });
    const good = await follow(OPERATOR_TOKEN);
    expect([good.status, good.headers.get("location")]).toEqual([303, "/"]);
    expect(
      await sessionStatus({ authorization: null, cookie: good.headers.get("set-cookie").split(";")[0] }),
    ).toBe(200);

    const bad = await follow("wrong");
    expect([bad.headers.get("location"), bad.headers.get("set-cookie")]).toEqual([
      "/sign-in?error=invalid_token",
      null,
    ]);
  });

  it("gives a session that ends after 30 days, or when the token changes, and cannot be stretched", async () => {
    const session = await sessionOf(OPERATOR_TOKEN);
    expect(await sessionStatus(session)).toBe(200);
    expect(await sessionStatus({ ...session, cookie: session.cookie.replace("=0.1", "=0.2") })).toBe(401);
    const rotated = testApi(h.ctx, { operatorToken: "another-token" });
    expect((await rotated.rest("GET", "/api/session", undefined, session)).status).toBe(401);
    await h.clock.advance(30 * DAY_MS);
    expect(await sessionStatus(session)).toBe(401);
  });

  it("does not let a read-only session pass for the operator's", async () => {
    const { token } = await api.trpc.tokens.create({ name: "viewer", role: "read_only" });
    const session = await sessionOf(token);
    expect(await sessionStatus(session)).toBe(200);
    expect(await sessionStatus({ ...session, cookie: session.cookie.replace("=1.", "=0.") })).toBe(401);
  });

  it("ends for every copy of its cookie when it is signed out, and leaves other sessions alone", async () => {
    const leaving = await sessionOf(OPERATOR_TOKEN);
    await h.clock.advance(MINUTE_MS);
    const staying = await sessionOf(OPERATOR_TOKEN);
    const fromConsole = { ...leaving, origin: "http://localhost:3000" };
    expect((await api.rest("POST", "/api/sign-out", {}, fromConsole)).status).toBe(200);

    expect(await sessionStatus(leaving)).toBe(401);
    expect(await sessionStatus({ ...leaving, cookie: leaving.cookie.replace("=0.", "=00.0") })).toBe(401);
    expect(await sessionStatus(staying)).toBe(200);
  });

  it("is rate-limited by address, even for a burst and for the right token, for a minute", async () => {
    const from = { [PEER_HEADER]: "10.0.0.1" };
    const burst = await Promise.all(Array.from({ length: 30 }, (_, guess) => signIn(`guess-${guess}`, from)));
    expect(burst.filter(({ status }) => status === 401)).toHaveLength(MAX_FAILED_SIGN_INS);
    expect(burst.filter(({ status }) => status === 429)).toHaveLength(30 - MAX_FAILED_SIGN_INS);
    expect((await signIn(OPERATOR_TOKEN, from)).status).toBe(429);
    expect((await signIn(OPERATOR_TOKEN, { [PEER_HEADER]: "10.0.0.2" })).status).toBe(200);

    await h.clock.advance(MINUTE_MS);
    for (let times = 0; times < 30; times++) expect((await signIn(OPERATOR_TOKEN, from)).status).toBe(200);
  });
});

describe("guessing with a bearer token", () => {
  const statusWith = (token: string) => sessionStatus({ authorization: `Bearer ${token}` });
  const guessOften = () =>
    Promise.all(Array.from({ length: MAX_GUESSED_BEARERS + 5 }, (_, guess) => statusWith(`guess-${guess}`)));

  it("is rate-limited on routes and pages when the operator's token is short, and shuts out nobody else", async () => {
    api = testApi(h.ctx, { operatorToken: "short" });
    const { token: named } = await api.trpc.tokens.create({ name: "script", role: "operator" });
    const session = await sessionOf("short");

    expect((await guessOften()).filter((status) => status === 401)).toHaveLength(MAX_GUESSED_BEARERS);
    expect(await statusWith("short")).toBe(429);
    const headers = new Headers({ host: "localhost", authorization: "Bearer short" });
    await expect(guardPage(api.services, new URL("http://localhost/"), headers)).rejects.toMatchObject({
      status: 429,
    });
    expect([await statusWith(named), await sessionStatus(session)]).toEqual([200, 200]);

    await h.clock.advance(MINUTE_MS);
    expect(await statusWith("short")).toBe(200);
  });

  it("cannot shut out an operator whose token is long", async () => {
    await guessOften();
    expect(await statusWith(OPERATOR_TOKEN)).toBe(200);
  });
});
