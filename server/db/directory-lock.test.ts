import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { lockDirectory } from "./directory-lock";

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "lock-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

it("refuses a second process while the first lives, even frozen, and not once it is killed", async () => {
  const folder = newFolder();
  const script = `
    const { lockDirectory } = await import("./server/db/directory-lock.ts");
    await lockDirectory(process.argv[1]);
    console.log("locked");
    process.stdin.resume();`;
  const args = ["--import=tsx", "--input-type=module", "-e", script, folder];
  const owner = spawn(process.execPath, args, { cwd: PACKAGE_ROOT });
  onTestFinished(() => void owner.kill("SIGKILL"));
  await once(owner.stdout, "data");

  await expect(lockDirectory(folder)).rejects.toThrow(`(pid ${owner.pid}) is using ${folder}`);
  owner.kill("SIGSTOP");
  await expect(lockDirectory(folder)).rejects.toMatchObject({ code: "data_dir_locked" });

  owner.kill("SIGKILL");
  await once(owner, "exit");
  const release = await lockDirectory(folder);
  await release();
  expect(readdirSync(join(folder, "lock"))).toEqual([]);
});

it("never lets in two of those that start together", async () => {
  const folder = newFolder();
  const outcomes = await Promise.allSettled(Array.from({ length: 4 }, () => lockDirectory(folder)));
  const held = outcomes.filter((outcome) => outcome.status === "fulfilled");
  expect(held.length).toBeLessThanOrEqual(1);
  await held[0]?.value();
  await (await lockDirectory(folder))();
});

it("works in a folder whose path is too long for a socket", async () => {
  const folder = join(newFolder(), "a long name é ".repeat(12));
  const release = await lockDirectory(folder);
  await expect(lockDirectory(folder)).rejects.toMatchObject({ code: "data_dir_locked" });
  await release();
});
