import type { Context } from "@/server/context";
import type { Instance } from "@/server/db/types";
import { isUp } from "@/server/providers/status";
import { fingerprint } from "@/server/ssh/keys";
import type { SshResult } from "@/server/ssh/types";
import type { Check } from "../check";

/** SSH is broken on many hosts, so one machine's refusal says little about the key. */
const MACHINES_TRIED = 3;

export const ssh: Check = {
  title: "SSH key",
  async run({ ctx }) {
    const [, blob = ""] = ctx.ssh.publicKey.split(" ");
    const key = `The key \`${fingerprint(Buffer.from(blob, "base64"))}\``;
    const started = await ctx.db.instance.findMany({
      where: { managed: true, state: { in: ["parameters", "benchmark", "running"] } },
      orderBy: { id: "asc" },
    });
    const running = started.filter((instance) => isUp(instance)).slice(0, MACHINES_TRIED);
    if (running.length === 0) {
      return { status: "pass", message: `${key} is loaded. No machine of ours is running to try it on.` };
    }

    const results = await Promise.all(running.map((instance) => logIn(ctx, instance)));
    const opened = running[results.findIndex((result) => result.ok)];
    if (opened) return { status: "pass", message: `${key} logs in to instance ${opened.vastId}.` };

    const failures = results.filter((result) => !result.ok);
    const refused = failures.every(({ failure }) => failure === "key_refused");
    return {
      status: "warn",
      message: `${key} could not log in to instance ${running.map(({ vastId }) => vastId).join(", ")}: ${failures[0]?.message}`,
      fix: refused
        ? "Diagnose the instance, which attaches the key again. Findings are less exact without SSH."
        : "Allow outgoing connections from this machine to any port. Findings are less exact without SSH.",
    };
  },
};

async function logIn(ctx: Context, instance: Instance): Promise<SshResult> {
  const row = instance.vastId === null ? null : await ctx.provider.show(instance.vastId).catch(() => null);
  const addresses = [row?.sshDirect, row?.sshProxy].flatMap((address) => address ?? []);
  const visit = {
    addresses,
    hostKey: instance.sshHostKey,
    commands: [],
    statusPort: null,
    signal: ctx.shutdown,
  };
  return ctx.ssh.visit(visit);
}
