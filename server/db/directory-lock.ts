import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, symlink } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Problem } from "@/server/core/errors";

const ATTEMPTS = 5;

/** A socket's whole path must fit in 104 bytes on macOS, and 108 on Linux. */
const MAX_FOLDER_BYTES = 75;

type Release = () => Promise<void>;

/**
 * Keeps other processes out of `dataDir` for as long as this one lives. Node has no `flock`, and a process id in
 * a file says nothing after a reboot or across containers. So the lock is a listening socket, which the kernel
 * closes when its owner dies, however it dies.
 */
export async function lockDirectory(dataDir: string): Promise<Release> {
  const folder = resolve(dataDir, "lock");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return withShortPath(folder, async (shortPath) => {
    for (let attempt = 1; ; attempt++) {
      const claim = await announce(folder, shortPath);
      const rival = await findRival(shortPath, claim.name);
      if (!rival) return claim.release;
      await claim.release();
      if (attempt === ATTEMPTS) throw lockedBy(rival, dataDir);
      // Two processes that start together both give way. The random delay lets one of them win next time.
      await delay(randomInt(10, 80));
    }
  });
}

/** Throws as `lockDirectory` would, but takes no lock and creates nothing. */
export async function refuseIfLocked(dataDir: string): Promise<void> {
  const folder = resolve(dataDir, "lock");
  const rival = existsSync(folder) && (await withShortPath(folder, (shortPath) => findRival(shortPath, "")));
  if (rival) throw lockedBy(rival, dataDir);
}

function lockedBy(rival: string, dataDir: string): Problem {
  const message = `Another Fleetwarden process (pid ${Number.parseInt(rival, 10)}) is using ${dataDir}. Stop it, or give this one another FLEETWARDEN_DATA_DIR.`;
  return new Problem(409, "data_dir_locked", message);
}

/** Each process creates its socket before it looks for others, so two can never both find nobody. */
async function announce(folder: string, shortPath: string): Promise<{ name: string; release: Release }> {
  const id = `${process.pid}-${randomBytes(4).toString("hex")}`;
  const name = `${id}.sock`;
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(join(shortPath, id)), "listening");
  // The socket gets its name only once it listens, or another process could remove it as a dead one.
  await rename(join(folder, id), join(folder, name));
  return {
    name,
    async release() {
      server.close();
      await rm(join(folder, name), { force: true });
    },
  };
}

async function findRival(folder: string, ownName: string): Promise<string | null> {
  for (const name of await readdir(folder)) {
    if (name === ownName || !name.endsWith(".sock")) continue;
    if (await isListening(join(folder, name))) return name;
    await rm(join(folder, name), { force: true });
  }
  return null;
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    // After any other failure, such as a full backlog or another user's socket, the owner may be alive.
    return !["ECONNREFUSED", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "");
  } finally {
    socket.destroy();
  }
}

async function withShortPath<T>(folder: string, body: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(folder) <= MAX_FOLDER_BYTES) return body(folder);
  const scratch = await mkdtemp(join(tmpdir(), "fw"));
  try {
    await symlink(folder, join(scratch, "l"));
    return await body(join(scratch, "l"));
  } finally {
    await rm(scratch, { recursive: true });
  }
}
