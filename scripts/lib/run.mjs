import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Runs a program in the checkout, with its tools on the path and their telemetry off.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {boolean} whether it succeeded
 */
export function run(command, args, { env, ...options } = {}) {
  const { status, error } = spawnSync(command, args, {
    cwd: ROOT,
    stdio: "inherit",
    ...options,
    env: withTools(env),
  });
  if (error) console.error(`Cannot run ${command}: ${error.message}`);
  return status === 0;
}

/**
 * As `run`, but other work can go on meanwhile.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<boolean>} whether it succeeded
 */
export async function runAside(command, args, { env, ...options } = {}) {
  try {
    const child = spawn(command, args, { cwd: ROOT, stdio: "inherit", ...options, env: withTools(env) });
    const [status] = await once(child, "close");
    return status === 0;
  } catch (error) {
    console.error(`Cannot run ${command}: ${error.message}`);
    return false;
  }
}

/** @type {(env?: NodeJS.ProcessEnv) => NodeJS.ProcessEnv} */
function withTools(env) {
  return {
    ...process.env,
    PATH: [join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter),
    NEXT_TELEMETRY_DISABLED: "1",
    CHECKPOINT_DISABLE: "1",
    ...env,
  };
}
