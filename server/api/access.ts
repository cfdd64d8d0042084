import { Problem } from "@/server/core/errors";
import type { Access, Caller } from "./types";

/** Returns the caller if their token is enough, and throws otherwise. */
export function authorize(caller: Caller | null, access: Exclude<Access, "open">): Caller {
  if (!caller) {
    throw new Problem(
      401,
      "unauthorized",
      "Sign in, or send a valid token as `Authorization: Bearer TOKEN`.",
    );
  }
  if (access !== "token" && caller.role === "mcp") {
    throw new Problem(403, "mcp_only", "This token works only over MCP, at /api/mcp.");
  }
  if (access === "write" && caller.role !== "operator") {
    throw new Problem(403, "read_only", "This token is read-only. Use an operator's token.");
  }
  return caller;
}
