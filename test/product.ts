import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PACKAGE_ROOT } from "@/server/core/package";

const START_TIMEOUT_MS = 180_000;

/** Nothing listens here, so an address that a test forgot to set reaches nobody. */
export const NOWHERE = "http://127.0.0.1:9";

export interface ProductOptions {
  /** Overrides the defaults, which run the sandbox on free loopback ports with a generated token. */
  env?: Record<string, string>;
  /** The arguments that follow `fleetwarden start`. */
  args?: string[];
  /** The `fleetwarden` command, if not this checkout's build. */
  command?: string[];
}

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** The built product as a process of its own, in a temporary folder, with nothing from this shell's environment. */
export class Product {
  readonly folder = mkdtempSync(join(tmpdir(), "fleetwarden-"));
  readonly dataDir = join(this.folder, "data");
  readonly env: Record<string, string | undefined>;
  url = "";
  token = "";
  workerUrl = "";
  /** All that the server has printed, over every start. */
  stdout = "";
  stderr = "";
  private server: ChildProcess | undefined;

  constructor(private readonly options: ProductOptions = {}) {
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      PORT: "0",
      FLEETWARDEN_WORKER_PORT: "0",
      FLEETWARDEN_DATA_DIR: this.dataDir,
      VAST_URL: NOWHERE,
      ...options.env,
    };
    if (this.env.OPENAI_MODEL) this.env.OPENAI_BASE_URL ??= NOWHERE;
  }

  get pid(): number | undefined {
    return this.server?.pid;
  }

  /** Resolves once it serves. A later start has the same ports and data. */
  async start(args = this.options.args ?? []): Promise<this> {
    const server = this.spawn(["start", ...args]);
    this.server = server;
    const from = { stdout: this.stdout.length, stderr: this.stderr.length };
    server.stdout.on("data", (text) => {
      this.stdout += text;
    });
    server.stderr.on("data", (text) => {
      this.stderr += text;
    });

    for (const deadline = Date.now() + START_TIMEOUT_MS; !this.hasStarted(from); ) {
      if (server.exitCode !== null || server.signalCode || Date.now() > deadline) {
        await this.stop("SIGKILL");
        throw new Error(`Fleetwarden did not start:\n${this.stderr.slice(from.stderr)}`);
      }
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    return this;
  }

  /** Returns the exit status, which is null if the signal killed it. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    const { server } = this;
    if (!server) return null;
    if (server.exitCode === null && server.signalCode === null) {
      server.kill(signal);
      await once(server, "close");
    }
    return server.exitCode;
  }

  async remove(): Promise<void> {
    await this.stop("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Calls the REST API as the operator. */
  api(method: string, path: string, body?: unknown): Promise<Response> {
    return fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${this.token}`, "content-type": "application/json" },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  }

  /** Runs another command, such as `status`, on this installation. */
  async run(args: string[], env: Record<string, string | undefined> = {}): Promise<Finished> {
    const child = this.spawn(args, env);
    const output = { stdout: "", stderr: "" };
    child.stdout.on("data", (text) => {
      output.stdout += text;
    });
    child.stderr.on("data", (text) => {
      output.stderr += text;
    });
    const [status] = await once(child, "close");
    return { status, ...output };
  }

  /** Starts a command, for a test that reads its output as it comes. */
  spawn(args: string[], env: Record<string, string | undefined> = {}) {
    const [program = "", ...first] = this.options.command ?? [
      process.execPath,
      join(PACKAGE_ROOT, "bin/fleetwarden.js"),
    ];
    const child = spawn(program, [...first, ...args], {
      cwd: this.folder,
      env: { ...this.env, ...env } as NodeJS.ProcessEnv,
      stdio: ["ignore", "pipe", "pipe"],
    });
    child.stdout.setEncoding("utf8");
    child.stderr.setEncoding("utf8");
    return child;
  }

  private hasStarted(from: { stdout: number; stderr: number }): boolean {
    const link = /Sign in: (\S+)/.exec(this.stdout.slice(from.stdout))?.[1];
    const started = /^\{.*"msg":"Started"\}$/m.exec(this.stderr.slice(from.stderr))?.[0];
    if (!link || !started) return false;
    ({ url: this.url, workers: this.workerUrl } = JSON.parse(started));
    this.token = this.env.FLEETWARDEN_TOKEN ?? new URL(link).searchParams.get("token") ?? "";
    this.env.PORT = new URL(this.url).port;
    this.env.FLEETWARDEN_WORKER_PORT = new URL(this.workerUrl).port;
    return true;
  }
}
