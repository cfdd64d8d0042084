// `npm run dev` with Inngest's dev server beside it. Fleetwarden registers its own functions once both are up.
import { spawn, spawnSync } from "node:child_process";
import { ROOT } from "./lib/run.mjs";

const PORT = "8288";

// Inngest's npm package downloads a binary as it installs, so it is fetched on demand, not as a dependency.
const isInstalled = !spawnSync("inngest", ["version"], { stdio: "ignore" }).error;
const [program, ...first] = isInstalled
  ? ["inngest"]
  : ["npx", "--yes", "--ignore-scripts=false", "inngest-cli@latest"];
const serverArgs = [...first, "dev", "--host", "127.0.0.1", "--port", PORT, "--no-discovery"];

// The server gets its own process group for us to signal, since npx does not pass signals on.
const server = spawn(program, serverArgs, {
  stdio: ["ignore", "ignore", "inherit"],
  detached: true,
  env: { DO_NOT_TRACK: "1", ...process.env },
});
const app = spawn(process.execPath, ["scripts/dev.mjs", ...process.argv.slice(2)], {
  cwd: ROOT,
  stdio: "inherit",
  env: { ...process.env, INNGEST_DEV: `http://127.0.0.1:${PORT}` },
});
console.error(`Inngest's dashboard: http://127.0.0.1:${PORT}`);

server.on("exit", (status) => {
  console.error(`Inngest's dev server stopped (status ${status}). Fleetwarden now runs the jobs itself.`);
});
app.on("exit", (status) => {
  if (server.exitCode === null && server.signalCode === null) process.kill(-server.pid, "SIGTERM");
  process.exit(status ?? 1);
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => app.kill("SIGTERM"));
