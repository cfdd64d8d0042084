import { existsSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { createSshClient } from "@/server/ssh/client";
import { generatePrivateKey, publicKeyOf } from "@/server/ssh/keys";
import { describeSshd, startSshd } from "@/test/sshd";
import { openShell } from "./shell";

describeSshd("a shell through OpenSSH", () => {
  const login = { privateKey: generatePrivateKey(), username: userInfo().username };
  let sshd: Awaited<ReturnType<typeof startSshd>>;
  let hostKey: string;

  beforeAll(async () => {
    sshd = await startSshd(publicKeyOf(login.privateKey));
    const { signal } = new AbortController();
    const visit = { addresses: [sshd.address], hostKey: null, signal, commands: [], statusPort: null };
    ({ hostKey } = await createSshClient({ ...login, connectMs: 60_000 }).visit(visit));
  });
  afterAll(() => sshd.stop());

  it("uses the address that works and the recorded host key, and passes on the exit status", async () => {
    const addresses = [{ host: "127.0.0.1", port: 9 }, sshd.address];
    expect(await openShell({ ...login, addresses, hostKey }, ["echo", "in", ">~/seen;", "exit 7"])).toBe(7);
    expect(readFileSync(join(sshd.folder, "seen"), "utf8")).toBe("in\n");
  });

  it("runs nothing on a host that shows another key", async () => {
    const target = { ...login, addresses: [sshd.address], hostKey: "SHA256:another" };
    await expect(openShell(target, ["touch ~/entered"])).rejects.toThrow("the host key changed");
    expect(existsSync(join(sshd.folder, "entered"))).toBe(false);
  });

  it.each(["-oProxyCommand=touch pwned", "$(touch pwned)", "a\u001b[2Jb"])(
    "passes over the address %j",
    async (host) => {
      const target = { ...login, addresses: [{ ...sshd.address, host }], hostKey };
      await expect(openShell(target, [])).rejects.toThrow(/^Cannot log in: \P{Cc}+ is not a host's name\.$/u);
    },
  );
});
