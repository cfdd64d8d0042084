import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Context } from "@/server/context";
import { Closers } from "../closers";
import { openStorage, type Setup, type Storage } from "../core";
import type { Environment } from "../environment/variables";
import { createLogger } from "../logger";
import { connectOutside } from "../outside";
import { secrets } from "../secrets";

/** Connects the product's real clients to a scratch database, so that testing an answer touches no installation. */
export class Tester {
  private readonly closers = new Closers();
  private readonly folder = mkdtempSync(join(tmpdir(), "fleetwarden-init-"));
  private storage?: Storage;

  constructor() {
    this.closers.add(() => rmSync(this.folder, { recursive: true, force: true }));
  }

  async contextFor(given: Environment): Promise<Context> {
    const setup: Setup = {
      env: {
        ...given,
        FLEETWARDEN_DATA_DIR: this.folder,
        DATABASE_URL: undefined,
        FLEETWARDEN_SSH_KEY: undefined,
      },
      mode: "live",
      log: createLogger("silent", secrets),
      closers: this.closers,
      shutdown: new AbortController().signal,
    };
    this.storage ??= await openStorage(setup);
    const vast = { url: given.VAST_URL, apiKey: given.VAST_API_KEY ?? "" };
    return connectOutside(setup, this.storage.core, { vast, demand: given, model: null });
  }

  close(): Promise<void> {
    return this.closers.closeAll();
  }
}
