import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "vitest";
import type { Config } from "@/server/core/config";
import type { Core } from "@/server/db/core";
import type { Installation } from "@/server/db/types";
import { createRequest } from "@/server/instances/launch";
import type { SupervisorStatus } from "@/server/instances/supervisor";
import type { CreateRequest } from "@/server/providers/types";
import { withDefaults } from "@/server/settings/defaults";
import type { Settings } from "@/server/settings/schema";

/** A rental as plain processes on this computer: its real on-start script, run with its real variables. */
export class LocalRental {
  /** Its working directory. */
  readonly home = mkdtempSync(join(tmpdir(), "fleetwarden-rental-"));
  readonly stateDir = join(this.home, "state dir");
  private group: number | undefined;

  constructor(
    private readonly request: Pick<CreateRequest, "onstart" | "env">,
    private readonly env: NodeJS.ProcessEnv = {},
  ) {}

  /** Starts it, or starts it again on the same disk. */
  boot(shell = "bash"): void {
    this.halt();
    this.write("onstart.sh", this.request.onstart);
    const env = { PATH: process.env.PATH, HOME: this.home, FLEETWARDEN_STATE_DIR: this.stateDir };
    this.group = spawn(shell, ["onstart.sh"], {
      cwd: this.home,
      env: { ...env, ...this.request.env, ...this.env } as NodeJS.ProcessEnv,
      stdio: "ignore",
      detached: true,
    }).pid;
  }

  halt(): void {
    try {
      if (this.group) process.kill(-this.group, "SIGKILL");
    } catch {
      // Every process in the group has ended already.
    }
    this.group = undefined;
  }

  destroy(): void {
    this.halt();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  write(path: string, text: string): void {
    writeFileSync(join(this.home, path), text, { mode: 0o755 });
  }

  has(path: string): boolean {
    return existsSync(join(this.home, path));
  }

  /** Empty while the file does not exist. */
  read(path: string): string {
    return this.has(path) ? readFileSync(join(this.home, path), "utf8") : "";
  }

  log(): string {
    return this.read("state dir/log");
  }

  status(): Partial<SupervisorStatus> {
    return JSON.parse(this.read("state dir/status") || "{}");
  }

  /** Drains it from the inside, or undoes that. */
  hold(held: boolean): void {
    if (held) this.write("state dir/hold", "");
    else rmSync(join(this.stateDir, "hold"));
  }
}

/** Nothing listens on this port. */
const NOWHERE = "http://127.0.0.1:9";

interface LaunchOptions {
  config?: Partial<Config>;
  env?: Record<string, string>;
  files?: Record<string, string>;
  shell?: string;
  /** The installation and the label that its token is made from. */
  identity?: { installation: Pick<Installation, "secret">; label: string };
}

/** Boots a rental that is launched with these settings, and destroys it when the test ends. */
export function launchLocally(
  { onTestFinished }: Pick<TestContext, "onTestFinished">,
  settings: Partial<Settings>,
  { config, env, files = {}, shell, identity }: LaunchOptions = {},
): LocalRental {
  const { installation, label } = identity ?? { installation: { secret: "a secret" }, label: "a-label" };
  const core = { installation, config: { workerUrl: NOWHERE, vastUrl: NOWHERE, tunnels: [], ...config } };
  const instance = { id: 1, offerId: 1, label, image: "acme/worker" };
  const rental = new LocalRental(createRequest(core as Core, instance, withDefaults(settings)), env);
  onTestFinished(() => rental.destroy());
  for (const [path, text] of Object.entries(files)) rental.write(path, text);
  rental.boot(shell);
  return rental;
}
