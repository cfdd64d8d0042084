// Next reloads the console in place. A change to the server's code rebuilds and restarts the process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { BUNDLE_OPTIONS } from "./lib/bundle.mjs";
import { ROOT } from "./lib/run.mjs";
import { BLANK, CLIENT, SERVER, setUp } from "./lib/setup.mjs";

await setUp([CLIENT, BLANK]);
const esbuild = await import("esbuild");

// The watcher rebuilds dist from here on, so the stamp that records its sources would be wrong.
rmSync(join(ROOT, SERVER.stamp), { force: true });

let stopServer = async () => {};

async function restartServer() {
  await stopServer();
  const args = ["bin/fleetwarden.js", "start", "--hot-reload", ...process.argv.slice(2)];
  const server = spawn(process.execPath, args, { cwd: ROOT, stdio: "inherit" });
  const exited = once(server, "exit");
  stopServer = async () => {
    server.kill("SIGTERM");
    await exited;
  };
}

/** @type {import("esbuild").Plugin} */
const restartOnBuild = {
  name: "restart",
  setup: (build) => build.onEnd(({ errors }) => (errors.length === 0 ? restartServer() : undefined)),
};

const watcher = await esbuild.context({ ...BUNDLE_OPTIONS, plugins: [restartOnBuild] });
await watcher.watch();

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, async () => {
    await stopServer();
    process.exit(0);
  });
}
