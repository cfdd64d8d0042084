import fs from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type ExecProtocolOptions, messages, PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

const SETTINGS = [
  "fsync=on",
  "wal_sync_method=fsync",
  "min_wal_size=32MB",
  "max_wal_size=128MB",
  // The timer for these progress messages would keep running after a failed recovery.
  "log_startup_progress_interval=0",
];

/** `-F` turns fsync off. */
const START_PARAMETERS = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
  ...SETTINGS.flatMap((setting) => ["-c", setting]),
];

/** Queries run on the main thread, so yield this often to let requests and timers run. */
const MAX_TURN_MS = 20;

/** The part of Emscripten's bridge to Node's file system that we extend. */
interface FileBridge {
  stream_ops: { fsync?(stream: { nfd?: number; node: unknown }): number };
  realPath(node: unknown): string;
  tryFSOperation(operation: () => void): void;
}

/** PGlite's own file system accepts `fsync` and does nothing, so a power cut could lose any commit. */
class SyncingFS extends NodeFS {
  override async init(...given: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...given);
    emscriptenOpts.preRun?.push((module) => {
      const bridge = (module as unknown as { NODEFS: FileBridge }).NODEFS;
      bridge.stream_ops.fsync = ({ nfd, node }) => {
        // The bridge holds no descriptor for a directory.
        bridge.tryFSOperation(() =>
          nfd === undefined ? syncPath(bridge.realPath(node)) : fs.fsyncSync(nfd),
        );
        return 0;
      };
    });
    return { emscriptenOpts };
  }
}

export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * PGlite that flushes commits to disk and refuses queries after PostgreSQL crashes, as on a full disk. Plain
 * PGlite would go on running queries on the crashed engine.
 */
export class DurablePGlite extends PGlite {
  /** Why PostgreSQL stopped. The files are sound, but only a new instance can use them. */
  crash: Error | null = null;
  private turnEndsAtMs = 0;

  constructor(folder: string) {
    super({ fs: new SyncingFS(folder), startParams: START_PARAMETERS });
  }

  override async execProtocolStream(
    message: Uint8Array,
    options?: ExecProtocolOptions,
  ): Promise<messages.BackendMessage[]> {
    if (performance.now() > this.turnEndsAtMs) {
      await nextTurn();
      this.turnEndsAtMs = performance.now() + MAX_TURN_MS;
    }
    if (this.crash) throw this.crash;
    try {
      return await super.execProtocolStream(message, options);
    } catch (error) {
      if (!(error instanceof messages.DatabaseError && error.severity === "ERROR"))
        this.crash = error as Error;
      throw error;
    }
  }

  /** After a crash this only closes the files, since an orderly shutdown would write a checkpoint. */
  override async close(): Promise<void> {
    if (this.ready && !this.crash) return super.close();
    await this.fs?.closeFs();
  }
}
