import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "./programs";

/** A conda environment with today's Redis, RabbitMQ, Celery and RQ. .ci/run makes one. */
const newer = process.env.NEWER_QUEUES_DIR;

const ifExists = (path: string) => (existsSync(path) ? path : undefined);

/** Debian's programs are years old, and people run those as well as the latest. */
export const GENERATIONS = [
  {
    generation: "Debian's",
    redis: findProgram("redis-server"),
    python: "/usr/bin/python3",
    rabbitmq: ifExists("/usr/lib/rabbitmq/bin/rabbitmq-server"),
    path: process.env.PATH,
  },
  ...(newer
    ? [
        {
          generation: "conda-forge's",
          redis: join(newer, "bin/redis-server"),
          python: join(newer, "bin/python"),
          rabbitmq: join(newer, "lib/rabbitmq/sbin/rabbitmq-server"),
          path: `${join(newer, "bin")}:${process.env.PATH}`,
        },
      ]
    : []),
];

export function hasModule(python: string, name: string): boolean {
  return (
    spawnSync(python, ["-c", `from importlib.util import find_spec; assert find_spec("${name}")`]).status ===
    0
  );
}

export async function runPython(python: string, code: string): Promise<void> {
  await promisify(execFile)(python, ["-c", code]);
}

/** Starts a Python program, and returns a function that kills it and its children, as a crash would. */
export function startPython(python: string, code: string): () => Promise<void> {
  const child = spawn(python, ["-c", code], { detached: true, stdio: "ignore" });
  return async () => {
    if (!child.pid || child.exitCode !== null || child.signalCode !== null) return;
    process.kill(-child.pid, "SIGKILL");
    await once(child, "exit");
  };
}
