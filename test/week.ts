import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, vi } from "vitest";
import { Product } from "./product";
import { serveWorld } from "./served-world";

const SECRET = "the-secret-of-the-worker";

function until<T>(check: () => T | Promise<T>) {
  return vi.waitUntil(check, { timeout: 240_000, interval: 250 });
}

/**
 * An operator's first week, with no call to the API: init, rehearse, follow a log, apply, approve, stop everything.
 * The queue and its worker are the package's own example. vast.ai and its machines are simulated.
 */
export async function runTheWeek(command: string, root: string, { expect, onTestFinished }: TestContext) {
  const example = join(root, "examples/http-queue");
  const queue = spawn(process.execPath, [join(example, "queue.mjs")], { env: { QUEUE_PORT: "0" } as never });
  onTestFinished(() => void queue.kill());
  const [queueUrl] = /http:\S+\d/.exec(String((await once(queue.stdout, "data"))[0]));
  const addJobs = () => fetch(`${queueUrl}/jobs?count=3`, { method: "POST" });

  const vast = await serveWorld({ listLagSeconds: 0 });
  const { VAST_URL, VAST_API_KEY } = vast.env;
  const product = new Product({ command: [command], env: { VAST_URL } });
  onTestFinished(() => product.remove().then(vast.close));
  const file = (name: string) => join(product.folder, name);
  async function fleetwarden(args: string[], variables = {}) {
    const { status, stdout, stderr } = await product.run(args, variables);
    expect(status, `${args[0]}: ${stderr}`).toBe(0);
    return stdout;
  }
  const ls = async () => JSON.parse(await fleetwarden(["ls", "--json"]));
  const firstMachine = async () => (await ls()).instances[0]?.vast_id;

  await addJobs();
  const answers = {
    "queue-kind": "http",
    "queue-url": `${queueUrl}/demand`,
    image: "acme/worker:1",
    "worker-command": `QUEUE_URL=${queueUrl} JOB_SECONDS=0.5 node "${example}/worker.mjs"`,
    "gpu-memory": "16",
    "job-minutes": "0.5",
    "wait-minutes": "15",
    "dollars-per-day": "20",
  };
  const init = ["init", ...Object.entries(answers).map(([flag, answer]) => `--${flag}=${answer}`)];
  expect(await fleetwarden(init, { VAST_API_KEY })).toMatch(
    /3 jobs waiting.*The key works.*offers, from \$.*Wrote/s,
  );
  expect(readFileSync(file("fleetwarden.yaml"), "utf8")).not.toContain(VAST_API_KEY);

  // From here on, the key and the queue's address come from the .env that init wrote.
  appendFileSync(file("fleetwarden.yaml"), "tick_seconds: 1\nmax_instances: 1\n");
  await product.start(["--rehearse", "--yes", "--settings", "fleetwarden.yaml"]);

  // The log is followed here, because a rehearsal's machine runs the real supervisor and the real worker.
  const following = product.spawn(["logs", String(await until(firstMachine)), "-f"]);
  onTestFinished(() => void following.kill());
  const ended = once(following, "close");
  let log = "";
  following.stdout.on("data", (text) => {
    log += text;
  });
  await until(() => log.includes("finished job 1"));
  await addJobs();
  await until(() => log.includes("finished job 6"));
  await fleetwarden(["stop-all", "--rehearse", "--yes"]);
  expect((await ended)[0]).toBe(0);
  expect(await product.stop()).toBe(0);
  expect(vast.world.state.events).toEqual([]);

  await product.start();
  appendFileSync(file("fleetwarden.yaml"), `worker_env:\n  API_KEY: \${API_KEY}\n`);
  const diff = await fleetwarden(["apply", "fleetwarden.yaml", "--yes"], { API_KEY: SECRET });
  expect(diff).toMatch(
    /live installation.*~ max_dollars_per_day: null -> 20.*\+ worker_env.API_KEY: \(hidden\)/s,
  );
  const exported = await fleetwarden(["export"]);
  expect(exported).toContain(`API_KEY: \${API_KEY}`);
  expect(diff + exported).not.toContain(SECRET);

  await addJobs();
  const request = await until(async () => (await ls()).approvals[0]);
  expect(vast.world.rentals).toEqual([]);
  await fleetwarden(["approve", String(request.id)]);
  await until(firstMachine);
  expect(vast.world.rentals).toHaveLength(1);

  expect(await fleetwarden(["stop-all", "--yes"])).toContain("nothing of ours is rented");
  expect(vast.world.rentals).toEqual([]);
  expect(await product.stop()).toBe(0);
}
