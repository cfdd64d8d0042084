import { isLoopback } from "@/server/core/loopback";

export interface InngestOptions {
  /** Inngest's dev server signs nothing, so its calls are taken on trust. */
  dev: boolean;
  /** Unset for Inngest Cloud. */
  baseUrl: string | undefined;
  eventKey: string | undefined;
  signingKey: string | undefined;
  /** Where Inngest reaches this process, if not at the console's public address. */
  serveOrigin: string | undefined;
}

const DEV_SERVER_URL = "http://127.0.0.1:8288";

/** Reads Inngest's own variables. Null when none of them is set. */
export function inngestOptions(
  env: Record<string, string | undefined>,
  consoleHost: string,
): InngestOptions | null {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const address = (name: string): string | undefined => checkAddress(name, read(name));

  // As in Inngest's SDK, INNGEST_DEV is a yes, a no, or the dev server's address.
  const flag = read("INNGEST_DEV") ?? "0";
  const dev = !/^(0|false)$/i.test(flag);
  const devUrl = /^(0|false|1|true)$/i.test(flag) ? DEV_SERVER_URL : address("INNGEST_DEV");
  const options = {
    dev,
    baseUrl: address("INNGEST_BASE_URL") ?? (dev ? devUrl : undefined),
    eventKey: read("INNGEST_EVENT_KEY"),
    signingKey: read("INNGEST_SIGNING_KEY"),
    serveOrigin: address("INNGEST_SERVE_ORIGIN"),
  };
  if (!options.baseUrl && !options.eventKey && !options.signingKey) return null;

  if (dev && !isLoopback(consoleHost)) {
    throw new Error(
      `INNGEST_DEV accepts unsigned calls, so FLEETWARDEN_HOST must be 127.0.0.1, not ${consoleHost}. To listen there, use INNGEST_EVENT_KEY and INNGEST_SIGNING_KEY instead.`,
    );
  }
  const missing = ["INNGEST_EVENT_KEY", "INNGEST_SIGNING_KEY"].find((name) => !read(name));
  if (!dev && missing) throw new Error(`${missing} is required for Inngest, unless INNGEST_DEV=1.`);
  return options;
}

function checkAddress(name: string, value: string | undefined): string | undefined {
  if (value === undefined || /^https?:$/.test(URL.parse(value)?.protocol ?? "")) return value;
  throw new Error(`${name} must be an address such as ${DEV_SERVER_URL}.`);
}
