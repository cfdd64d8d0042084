import type { Context } from "@/server/context";
import { within } from "@/server/core/abort";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { addressesOf, type Contact, type Rental } from "@/server/instances/contact";
import { contactCommand, STATE_DIR } from "@/server/instances/on-machine";
import type { Dialler, Link } from "@/server/ssh/link";
import type { News } from "./record";

/** The least time from the start of one try to the start of the next. */
const RETRY_MS = 2 * SECOND_MS;

/** OpenSSH locks out an address whose logins keep failing. */
const REFUSED_RETRY_MS = 6 * SECOND_MS;

const ATTACH = { everyMs: MINUTE_MS, timeoutMs: 10 * SECOND_MS };

/** An ended sshd takes a moment to let go of its ports. */
const RELEASE_MS = 300;

const FAILED = "fleetwarden-contact-failed";

export interface Forward {
  rentalPort: number;
  dial: Dialler;
}

/** What the connection to a rental should provide. */
export interface Wish {
  rental: Rental;
  forwards: readonly Forward[];
  /** A new connection ends the one that held the tunnels before it. */
  takesOver: boolean;
  /** The limit to send to the rental's self-destruct watch, or null when no contact is due. */
  unattendedMinutes: number | null;
}

/** Keeps the connection to one rental. The job reads its fields, and never waits for the rental. */
export class RentalLink {
  /** Why its tunnels are down; null while they are up, and undefined until the first try has ended. */
  problem: string | null | undefined;
  /** A host key seen on first use, and a contact that was made, until the job has stored them. */
  newHostKey: string | null = null;
  contact: Contact | null = null;

  private link: Link | null = null;
  private forwards: readonly Forward[] = [];
  private readonly stopping = new AbortController();
  private isBusy = false;
  private triedAtMs = Number.NEGATIVE_INFINITY;
  private retryMs = RETRY_MS;
  private attachedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly ctx: Pick<Context, "ssh" | "provider" | "clock" | "log">,
    private readonly onChange: () => void,
  ) {}

  /** Starts whatever connection, tunnel or contact is missing, unless a try is under way or was just made. */
  tend(wish: Wish): void {
    // A tunnel that has been taken from the pool ends with the connection, and the others are opened again.
    if (!this.forwards.every((forward) => wish.forwards.includes(forward)))
      this.link?.close("its tunnels have changed");
    this.forwards = wish.forwards;
    const { link } = this;
    const isWhole = link && wish.forwards.every(({ rentalPort }) => link.isForwarding(rentalPort));
    if (this.isBusy || (isWhole && wish.unattendedMinutes === null)) return;
    if (this.msSince(this.triedAtMs) < this.retryMs) return;
    this.triedAtMs = this.ctx.clock.now().getTime();
    this.isBusy = true;
    void this.mend(wish)
      .catch((error) => describeError(error))
      .then((problem) => {
        const isNews = problem !== this.problem || this.contact !== null;
        this.problem = problem;
        this.isBusy = false;
        if (isNews) this.onChange();
      });
  }

  /** Drops what the job has stored, and keeps whatever has come since. */
  forget({ contact, hostKey }: Pick<News, "contact" | "hostKey">): void {
    if (contact === this.contact) this.contact = null;
    if (hostKey === this.newHostKey) this.newHostKey = null;
  }

  close(): void {
    this.stopping.abort();
    this.link?.close("it is no longer needed");
  }

  private async mend({ rental, forwards, takesOver, unattendedMinutes }: Wish): Promise<string | null> {
    const isNew = this.link === null;
    const link = this.link ?? (await this.connect(rental));
    if (isNew && takesOver && forwards.length > 0) await link.run(succeedCommand(rental.vastId));

    let refused = await listen(link, forwards);
    if (isNew && refused.length > 0) {
      await this.ctx.clock.sleep(RELEASE_MS);
      refused = await listen(link, forwards);
    }
    if (unattendedMinutes !== null) {
      const at = this.ctx.clock.now();
      const { text, complete } = await link.run(`${contactCommand(unattendedMinutes)} || echo ${FAILED}`);
      if (complete && !text.includes(FAILED)) this.contact = { at, unattendedMinutes };
    }
    if (!link.isOpen) return `its SSH connection was lost: ${await link.closed}`;
    if (refused.length === 0) return null;
    return `it would not listen on port ${refused.join(", ")}: the port is taken there, or its sshd forbids forwarding`;
  }

  private async connect(rental: Rental): Promise<Link> {
    const { signal } = this.stopping;
    const result = await this.ctx.ssh.link({
      addresses: addressesOf(rental),
      hostKey: rental.sshHostKey,
      signal,
    });
    const isRefused = !result.ok && ["key_refused", "host_key_changed"].includes(result.failure);
    this.retryMs = isRefused ? REFUSED_RETRY_MS : RETRY_MS;
    if (!result.ok) {
      if (result.failure === "key_refused") await this.attachKey(rental);
      throw new Error(`SSH does not reach it: ${result.message}`);
    }
    const { link } = result;
    this.link = link;
    if (rental.sshHostKey === null) this.newHostKey = link.hostKey;
    void link.closed.then((reason) => {
      this.link = null;
      if (signal.aborted) return;
      this.ctx.log.debug({ vastId: rental.vastId, reason }, "The SSH connection to a rental ended");
      this.onChange();
    });
    if (signal.aborted) this.close();
    return link;
  }

  /** vast.ai's hosts often lose a key or never get it. */
  private async attachKey({ vastId }: Rental): Promise<void> {
    if (this.msSince(this.attachedAtMs) < ATTACH.everyMs) return;
    const { provider, ssh, clock, log } = this.ctx;
    this.attachedAtMs = clock.now().getTime();
    this.retryMs = RETRY_MS;
    await within(ATTACH.timeoutMs, this.stopping.signal, provider.attachSshKey(vastId, ssh.publicKey)).catch(
      (error) => log.warn({ vastId, error: describeError(error) }, "Our SSH key could not be attached again"),
    );
  }

  /** The difference is absolute, so that setting the clock back ends a wait instead of lengthening it. */
  private msSince(ms: number): number {
    return Math.abs(this.ctx.clock.now().getTime() - ms);
  }
}

/** Asks for the forwards that are missing, and returns the ports that the rental refused. */
async function listen(link: Link, forwards: readonly Forward[]): Promise<number[]> {
  const missing = forwards.filter(({ rentalPort }) => !link.isForwarding(rentalPort));
  const listening = await Promise.all(missing.map(({ rentalPort, dial }) => link.forward(rentalPort, dial)));
  return missing.filter((_, index) => !listening[index]).map(({ rentalPort }) => rentalPort);
}

/**
 * After a silent drop, the sshd process that served us goes on holding the tunnels' ports, for hours. So each
 * connection notes its process and ends the one noted before. The process's name and start time are noted with
 * its id, so that an id which has passed to another program is left alone.
 */
function succeedCommand(vastId: number): string {
  return [
    `mkdir -p "${STATE_DIR}"`,
    `note="${STATE_DIR}/tunnel-${vastId}"`,
    `mark() { echo "$1 $(cat "/proc/$1/comm") $(sed 's/.*) //' "/proc/$1/stat" | cut -d' ' -f20)"; }`,
    `read -r id rest <"$note"`,
    `case "$rest" in sshd* | dropbear*) [ "$id" != $PPID ] && [ "$id $rest" = "$(mark "$id")" ] && kill -9 "$id" ;; esac`,
    `mark $PPID >"$note"`,
  ].join("; ");
}
