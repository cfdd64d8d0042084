import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, it, vi } from "vitest";
import { PACKAGE_ROOT, VERSION } from "@/server/core/package";
import { NOWHERE, Product } from "./product";
import { runTheWeek } from "./week";

const TIMEOUT_MS = 2_400_000;

const scratch = mkdtempSync(join(tmpdir(), "fleetwarden-install-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Optional install scripts fetch Prisma's engine and compile ssh2's add-ons. We need neither, and here both fail. */
const env = {
  ...process.env,
  NODE_ENV: undefined,
  NODEJS_ORG_MIRROR: NOWHERE,
  CC: "false",
  CXX: "false",
  PRISMA_ENGINES_MIRROR: NOWHERE,
  CHECKPOINT_DISABLE: "1",
  npm_config_update_notifier: "false",
};

async function run(folder: string, program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd: folder, env, maxBuffer: 1e8 })).stdout;
}

/** The working tree as a repository of its own, so that changes not yet committed are tested too. */
async function commitWorkingTree() {
  const repository = join(scratch, "repository");
  const git = (...args: string[]) =>
    run(repository, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args);
  const isBuilt = (path: string) =>
    /^\/(node_modules|\.git|\.next|dist|\.data)$/.test(path.slice(PACKAGE_ROOT.length));
  cpSync(PACKAGE_ROOT, repository, { recursive: true, filter: (path) => !isBuilt(path) });
  await git("init", "--quiet");
  await git("add", "--all");
  await git("commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot");
  return repository;
}

/** The package's own files, each with the time of its last change. */
function filesOf(root: string) {
  const own = readdirSync(root).filter((name) => name !== "node_modules");
  const paths = own.flatMap((name) =>
    statSync(join(root, name)).isDirectory()
      ? readdirSync(join(root, name), { recursive: true }).map((path) => `${name}/${path}`)
      : name,
  );
  return Object.fromEntries(paths.map((path) => [path, statSync(join(root, path)).mtimeMs]));
}

const prefix = join(scratch, "global");
const command = join(prefix, "bin/fleetwarden");
const root = join(prefix, "lib/node_modules/fleetwarden");
let installed: ReturnType<typeof filesOf>;

// One install covers both ways in: npm builds the package from a git URL, and installs the tarball that it made.
beforeAll(async () => {
  const quietly = ["--prefer-offline", "--no-audit"];
  await run(scratch, "npm", "pack", ...quietly, `git+file://${await commitWorkingTree()}`);
  await run(
    scratch,
    "npm",
    "install",
    ...quietly,
    "--global",
    "--prefix",
    prefix,
    `./fleetwarden-${VERSION}.tgz`,
  );
  installed = filesOf(root);
}, TIMEOUT_MS);

// These tests run together, since each mostly waits for its machines.
describe.concurrent("installed outside the checkout, with no build at first start", {
  timeout: TIMEOUT_MS,
}, () => {
  it("runs an operator's week from the command alone", async (context) => {
    await runTheWeek(command, root, context);
    context.expect(filesOf(root)).toEqual(installed);
  });

  it("holds no source, serves the console, and runs the sandbox", async ({ expect, onTestFinished }) => {
    const isSource = (path: string) => /^(server|app|cli|\.env|\.next\/cache)\b|\.test\.ts$/.test(path);
    expect(Object.keys(installed).filter(isSource)).toEqual([]);

    const product = new Product({ command: [command], env: { FLEETWARDEN_DATA_DIR: "" } });
    onTestFinished(() => product.remove());
    expect((await product.run(["--version"])).stdout).toBe(`${VERSION}\n`);
    await product.start();

    const page = await (await product.api("GET", "/fleet")).text();
    const assets = [...new Set(page.match(/\/_next\/static\/[^"\\]+\.(js|css)/g))];
    expect(assets.length).toBeGreaterThan(1);
    for (const asset of assets) expect((await fetch(product.url + asset)).status, asset).toBe(200);

    // Machines were rented, came up, and are finishing jobs.
    const completed = async () =>
      (await (await product.api("GET", "/api/demand")).json()).throughput.completed_last_15m;
    // `expect.poll` loses track of its test when two run at once.
    await vi.waitUntil(async () => (await completed()) > 0, { timeout: 180_000, interval: 500 });
    expect(JSON.parse((await product.run(["status", "--json"])).stdout).dollars_per_hour).toBeGreaterThan(0);
    expect(await product.stop()).toBe(0);

    const dataFolder = /Data: +(.+)/.exec(product.stdout)[1];
    expect(dataFolder.startsWith(product.folder) && existsSync(dataFolder), dataFolder).toBe(true);
    expect(filesOf(root)).toEqual(installed);
  });
});
