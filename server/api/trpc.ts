import { initTRPC } from "@trpc/server";
import { authorize } from "./access";
import { asProblem } from "./errors";
import type { Access, ApiContext, Method } from "./types";

export interface RestMeta {
  method: Method;
  /** Such as `/api/instances/{vast_id}/stop`. Path, query and body together make the input. */
  path: `/api/${string}`;
  summary: string;
  /** 200 unless given. */
  status?: 201 | 202;
  /** The subscription that answers when the input has `follow`. It yields batches, sent as JSON lines. */
  follow?: string;
}

export interface Meta {
  access?: Access;
  /** Serves the procedure as REST too, and lists it in the OpenAPI document. */
  rest?: RestMeta;
}

const t = initTRPC
  .context<ApiContext>()
  .meta<Meta>()
  .create({
    isDev: false,
    // The pings let a console notice a connection that died without closing.
    sse: { ping: { enabled: true, intervalMs: 5_000 }, client: { reconnectAfterInactivityMs: 12_000 } },
    errorFormatter({ shape, error, ctx }) {
      const { status, code, message } = asProblem(error);
      return {
        ...shape,
        message: ctx?.ctx.secrets.redact(message) ?? message,
        data: { code, httpStatus: status },
      };
    },
  });

export const router = t.router;

export const openProcedure = t.procedure.meta({ access: "open" });

export const readProcedure = t.procedure
  .meta({ access: "read" })
  .use(({ ctx, next }) => next({ ctx: authorize(ctx.caller, "read") }));

export const writeProcedure = t.procedure
  .meta({ access: "write" })
  .use(({ ctx, next }) => next({ ctx: authorize(ctx.caller, "write") }));
