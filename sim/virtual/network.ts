import type { Clock } from "@/server/core/clock";
import { matchRoute, type VastRouteName } from "@/sim/world/vast-api/routes";

/** No socket is ever opened to these: they only name the in-process handlers. */
export const ORIGINS = {
  vast: "http://127.0.0.1:7001",
  demand: "http://127.0.0.1:7002",
  model: "http://127.0.0.1:7003",
  worker: "http://127.0.0.1:7004",
} as const;

export type Handler = (request: Request) => Promise<Response>;

export type Route =
  Exclude<VastRouteName, "state"> | "stop" | "start" | "demand" | "model" | "worker" | "other";

/** One request that the network carried. */
export interface Call {
  atMs: number;
  route: Route;
  url: URL;
  /** Parsed, when it is JSON. */
  body: unknown;
  /** The offer or the instance in a vast.ai path. */
  id: number | null;
  /** What the caller got; null when it got no answer. */
  status: number | null;
}

/** Answers in place of a server. It may call `forward` any number of times to reach the server itself. */
export type Script = (exchange: {
  call: Call;
  forward: () => Promise<Response>;
  clock: Clock;
}) => Promise<Response>;

export interface InterceptOptions {
  /** How many calls to intercept. If this is left out, all are intercepted until the script is removed. */
  times?: number;
  when?: (call: Call) => boolean;
}

interface Intercept extends InterceptOptions {
  route: Route | "vast";
  script: Script;
}

/** A `fetch` that stays in the process, keeps a list of its calls, and lets any reply be scripted. */
export class Network {
  /** Oldest first. */
  readonly calls: Call[] = [];
  private readonly handlers = new Map<string, Handler>();
  private intercepts: Intercept[] = [];

  constructor(private readonly clock: Clock) {}

  mount(origin: string, handler: Handler): void {
    this.handlers.set(origin, handler);
  }

  /**
   * Scripts a route, or with "vast" all of vast.ai's. The oldest match wins. Returns a function to undo it.
   */
  intercept(route: Route | "vast", script: Script, options: InterceptOptions = {}): () => void {
    const intercept = { route, script, ...options };
    this.intercepts.push(intercept);
    return () => this.remove(intercept);
  }

  callsTo(route: Route): Call[] {
    return this.calls.filter((call) => call.route === route);
  }

  readonly fetch: typeof fetch = async (input, init) => {
    const { method, headers, url, text } = await unpack(input, init);
    const call = describeCall(method, url, text, this.clock.now().getTime());
    this.calls.push(call);

    const forward = async (): Promise<Response> => {
      const handler = this.handlers.get(url.origin);
      if (!handler) throw connectionRefused();
      return handler(new Request(url, { method, headers, body: text || undefined }));
    };
    const script = this.takeScript(call);
    const response = await (script ? script({ call, forward, clock: this.clock }) : forward());
    init?.signal?.throwIfAborted();
    call.status = response.status;
    return response;
  };

  private takeScript(call: Call): Script | undefined {
    const isVast = call.url.origin === ORIGINS.vast;
    const intercept = this.intercepts.find(
      ({ route, when }) => (route === call.route || (route === "vast" && isVast)) && (when?.(call) ?? true),
    );
    if (intercept?.times !== undefined && --intercept.times <= 0) this.remove(intercept);
    return intercept?.script;
  }

  private remove(intercept: Intercept): void {
    this.intercepts = this.intercepts.filter((other) => other !== intercept);
  }
}

export function connectionRefused(): TypeError {
  return new TypeError("fetch failed", { cause: new Error("connect ECONNREFUSED") });
}

async function unpack(
  input: RequestInfo | URL,
  init: RequestInit = {},
): Promise<{ method: string; headers?: HeadersInit; url: URL; text: string }> {
  init.signal?.throwIfAborted();
  if (!(input instanceof Request) && (init.body == null || typeof init.body === "string")) {
    const method = init.method?.toUpperCase() ?? "GET";
    return { method, headers: init.headers, url: new URL(input), text: init.body ?? "" };
  }
  const request = new Request(input, init);
  return {
    method: request.method,
    headers: request.headers,
    url: new URL(request.url),
    text: await request.text(),
  };
}

function describeCall(method: string, url: URL, text: string, atMs: number): Call {
  const body = parseIfJson(text);
  const call = { atMs, url, body, id: null, status: null };
  const vast = url.origin === ORIGINS.vast && matchRoute(method, url.pathname);
  if (!vast) {
    const route = (["demand", "model", "worker"] as const).find((name) => ORIGINS[name] === url.origin);
    return { ...call, route: route ?? "other" };
  }
  const stopping = (body as { state?: unknown } | null)?.state === "stopped";
  const route = vast.name !== "state" ? vast.name : stopping ? "stop" : "start";
  return { ...call, route, id: Number.isNaN(vast.id) ? null : vast.id };
}

function parseIfJson(text: string): unknown {
  try {
    return text.startsWith("{") ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
