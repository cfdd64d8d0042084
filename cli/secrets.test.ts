import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { PROCEDURES } from "@/server/api/procedures";
import { ROUTES } from "@/server/api/routes";
import { PACKAGE_ROOT } from "@/server/core/package";
import { generatePrivateKey } from "@/server/ssh/keys";
import { startSandbox } from "@/sim/sandbox/start";
import { Product } from "@/test/product";
import { startReceiver } from "@/test/receiver";

const PATIENTLY = { timeout: 90_000, interval: 250 };

/** Each secret has this in it, and a shape that no pattern for secrets would find. */
const MARK = "zqxplanted";

/**
 * This text surrounds the secrets. Finding it shows that the text arrived and only the secrets were removed.
 */
const ECHO = "echoing";

const READS = [
  "read_fleet",
  "read_demand",
  "read_ledger",
  "read_offers",
  "read_plan",
  "read_logs",
  "diagnose_instance",
];

/** A live product whose marketplace, queue, model and alert channels are all ours, and can be made to echo its secrets. */
async function plant() {
  const product = new Product();
  onTestFinished(() => product.remove());
  const worldDir = join(product.folder, "world");
  mkdirSync(worldDir);
  const world = await startSandbox({ dataDir: worldDir });
  onTestFinished(() => world.close());

  const state = {
    isEchoing: false,
    secrets: [] as string[],
    echo: () => `${ECHO} ${state.secrets.join(" ")}`,
  };
  const proxy = await startReceiver(async (response, { method, url, body }) => {
    if (state.isEchoing)
      return response.writeHead(400).end(JSON.stringify({ success: false, msg: state.echo() }));
    const headers = { authorization: `Bearer ${world.vastApiKey}`, "content-type": "application/json" };
    const reply = await fetch(world.vastUrl + url.pathname + url.search, {
      method,
      headers,
      body: body || undefined,
    }).catch(() => null);
    response.writeHead(reply?.status ?? 502, { "content-type": "application/json" }).end(await reply?.text());
  });
  const model = await startReceiver();
  const channels = await startReceiver();
  const sshKey = generatePrivateKey();
  writeFileSync(join(product.folder, "key"), sshKey);

  const env = {
    FLEETWARDEN_TOKEN: `${MARK}-operator`,
    VAST_API_KEY: `${MARK}-vast`,
    OPENAI_API_KEY: `${MARK}-model`,
    FLEETWARDEN_WEBHOOK_SECRET: `${MARK}-signing`,
    FLEETWARDEN_WEBHOOK_URL: `${channels.url}/${MARK}-webhook`,
    FLEETWARDEN_SLACK_URL: `${channels.url}/${MARK}-slack`,
  };
  const workerSecret = `${MARK}-worker`;
  state.secrets = [...Object.values(env), `${MARK}-queue`, workerSecret];
  Object.assign(product.env, env, {
    VAST_URL: proxy.url,
    DEMAND_URL: `${proxy.url.replace("//", `//fleet:${MARK}-queue@`)}/demand`,
    OPENAI_MODEL: "any",
    OPENAI_BASE_URL: model.url,
    FLEETWARDEN_SSH_KEY: "key",
    FLEETWARDEN_LOG_LEVEL: "debug",
  });
  await product.start();
  const settings = {
    ...world.settings,
    max_instances: 1,
    min_instances: 1,
    tick_seconds: 1,
    debounce_seconds: 1,
    worker_env: { UPSTREAM: workerSecret },
  };
  expect((await product.api("PATCH", "/api/settings", settings)).status).toBe(200);
  return { product, proxy, model, channels, state, sshKeyLine: sshKey.split("\n")[4] };
}

/** A model that reads all that it can, and then repeats the secrets as if it had found them. */
function nosyModel(vastId: number, echo: () => string) {
  const call = (name: string, args: object) => ({
    id: name,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  });
  return (response, { body }) => {
    const { messages, tools } = JSON.parse(body);
    const calls = [
      ...READS.map((name) => call(name, /logs|diagnose/.test(name) ? { vast_id: vastId } : {})),
      call("send_alert", { severity: "critical", text: echo() }),
      call("remember", { text: echo() }),
      call("launch_instance", { count: 1, reason: echo() }),
    ];
    const message =
      tools && messages.at(-1).role === "user" ? { content: null, tool_calls: calls } : { content: echo() };
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ choices: [{ message: { role: "assistant", ...message } }] }));
  };
}

/** Every page, route and query. The backup is left out: it is meant to hold the secrets. */
async function readEverything(product: Product, vastId: number) {
  const input = encodeURIComponent(JSON.stringify({ vast_id: vastId, skipped: true }));
  const pages = readdirSync(join(PACKAGE_ROOT, "app/(console)"), {
    recursive: true,
    encoding: "utf8",
  }).filter((file) => file.endsWith("page.tsx"));
  const paths = [
    ...pages.map((file) => `/${file.replace(/\/?page\.tsx$/, "").replace(/\[\w+\]/, String(vastId))}`),
    ...ROUTES.filter(({ method, path }) => method === "GET" && !/backup|sign-in/.test(path)).map(({ path }) =>
      path.replace("{vast_id}", String(vastId)).replace("{id}", "1"),
    ),
    ...PROCEDURES.filter(({ type, rest }) => type === "query" && !rest).map(
      ({ name }) => `/api/trpc/${name}?input=${input}`,
    ),
  ];
  const texts = await Promise.all(
    paths.map(async (path) => [path, await (await product.api("GET", path)).text()]),
  );
  return Object.fromEntries(texts);
}

it("lets no planted secret into a log, a page, a reply, an export, an alert or a prompt", async () => {
  const { product, proxy, model, channels, state, sshKeyLine } = await plant();
  const get = async (path: string) => (await product.api("GET", path)).json();
  await expect
    .poll(async () => (await get("/api/fleet")).instances[0]?.vast_id, PATIENTLY)
    .toBeGreaterThan(0);
  const { vast_id: vastId } = (await get("/api/fleet")).instances[0];
  const rental = proxy.requests.find(({ body }) => body.includes(`${MARK}-worker`)).body;
  const workerToken = /fww_[\w.-]+/.exec(rental)[0];

  // The host prints the secrets in its log.
  const asWorker = { authorization: `Bearer ${workerToken}` };
  const registration = { method: "POST", headers: asWorker, body: JSON.stringify({ label: `C.${vastId}` }) };
  const { uuid } = await (await fetch(`${product.workerUrl}/register`, registration)).json();
  const push = {
    method: "POST",
    headers: { ...asWorker, "x-instance-uuid": uuid },
    body: `${state.echo()} ${workerToken}\n`,
  };
  expect((await fetch(`${product.workerUrl}/api/log-push`, push)).status).toBe(204);

  // The operator pastes the secrets into a message, and the model repeats them.
  model.answer = nosyModel(vastId, state.echo);
  await product.api("POST", "/api/agent/message", { text: state.echo() });
  await expect.poll(() => channels.requests.some(({ body }) => body.includes(ECHO)), PATIENTLY).toBe(true);
  await expect
    .poll(async () => (await get("/api/agent/runs")).runs.some(({ status }) => status === "done"), PATIENTLY)
    .toBe(true);

  // Every outside service quotes the secrets in its errors.
  state.isEchoing = true;
  model.answer = channels.answer = (response) =>
    response.writeHead(400).end(JSON.stringify({ error: { message: state.echo() } }));
  await product.api("POST", "/api/agent/trigger");
  await product.api("POST", `/api/instances/${vastId}/destroy`, { force: true, reason: state.echo() });
  await expect.poll(async () => (await get("/api/demand")).error, PATIENTLY).toContain(ECHO);
  await expect.poll(async () => (await get("/api/agent/runs")).runs[0].status, PATIENTLY).toBe("failed");

  const places = {
    ...(await readEverything(product, vastId)),
    status: JSON.stringify(await product.run(["status", "--json"])),
    doctor: JSON.stringify(await product.run(["doctor"])),
    alerts: channels.requests.map(({ body }) => body).join("\n"),
    prompts: model.requests.map(({ body }) => body).join("\n"),
    log: product.stdout + product.stderr,
  };
  const reached = Object.keys(places).filter((place) => places[place].includes(ECHO));
  const expected = [
    "log",
    "alerts",
    "prompts",
    "status",
    "doctor",
    "/api/actions.csv",
    `/api/instances/${vastId}/logs`,
  ];
  expect(reached).toEqual(expect.arrayContaining(expected));

  const leaks = Object.entries<string>(places).flatMap(([place, text]) =>
    [MARK, workerToken.split(".")[1], sshKeyLine]
      .map((secret) => text.indexOf(secret))
      .flatMap((at) => (at < 0 ? [] : `${place}: …${text.slice(Math.max(0, at - 120), at + 30)}`)),
  );
  expect(leaks).toEqual([]);
}, 240_000);
