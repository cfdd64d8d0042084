import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import type { Database } from "@/server/db/database";
import type { Simulator } from "@/server/reports/what-if";
import type { AttemptLimits } from "./auth/attempts";

/** An `mcp` token works at `/api/mcp` alone, so an assistant that holds one cannot approve its own requests. */
export const ROLES = ["operator", "read_only", "mcp"] as const;

export type Role = (typeof ROLES)[number];

/** Whoever holds the token that came with a request. */
export interface Caller {
  actor: Actor;
  role: Role;
}

/** `open` needs no token, `token` any token, `read` any but one for MCP, and `write` an operator's. */
export type Access = "open" | "token" | "read" | "write";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** What the process gives the API. */
export interface Services {
  ctx: Context;
  database: Database;
  simulator: Simulator;
  /** Calls the listener after each change, on any replica. Returns the function that stops it. */
  onChange(listener: () => void): () => void;
  operatorToken: string;
  /** Lets commands on this machine act as the operator, for as long as this process lives. */
  commandToken: string;
  limits: AttemptLimits;
  /** The state of the worker listener; null when a command runs the API without a server. */
  workerListener(): { address: string; error: string | null } | null;
  /** Names by which this process may be reached, besides localhost and the public URL's. */
  allowedHosts: string[];
  /** Serves Inngest's calls, when it is configured. */
  inngest?: (request: Request) => Promise<Response>;
  /** Lets the sandbox start its opening story when someone is there to see it. */
  onSignIn?: () => Promise<void>;
}

export interface ApiContext extends Services {
  caller: Caller | null;
  /** Checks the request's token again, for a stream that may outlive it. */
  isStillSignedIn(): Promise<boolean>;
}

/** A route that cannot be a tRPC procedure, because it streams, sets a cookie or is not JSON. */
export interface RawRoute {
  method: Method;
  path: string;
  access: Access;
  summary: string;
  contentType: string;
  handle(request: Request, api: ApiContext): Promise<Response>;
}
