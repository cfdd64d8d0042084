import { z } from "zod";
import { takeBackAll } from "@/server/agent/inbox";
import { transaction } from "@/server/db/transaction";
import type { Token } from "@/server/db/types";
import { createToken, revokeToken } from "../auth/tokens";
import { router, writeProcedure } from "../trpc";
import { ROLES } from "../types";

const role = z.enum(ROLES);

const name = z
  .string()
  .trim()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N} ._@-]{0,39}$/u, "use 1 to 40 letters, digits, spaces or . _ @ -")
  .describe("The ledger records the token's actions as `operator:NAME`, and over MCP as `agent:NAME`");

const tokenJson = z.object({
  id: z.number().int(),
  name: z.string(),
  role,
  created_by: z.string(),
  created_at: z.iso.datetime(),
  last_used_at: z.iso.datetime().nullable(),
  revoked_at: z.iso.datetime().nullable(),
});

function toJson(token: Token): z.infer<typeof tokenJson> {
  return {
    id: token.id,
    name: token.name,
    role: token.role,
    created_by: token.createdBy,
    created_at: token.createdAt.toISOString(),
    last_used_at: token.lastUsedAt?.toISOString() ?? null,
    revoked_at: token.revokedAt?.toISOString() ?? null,
  };
}

export const tokensRouter = router({
  list: writeProcedure
    .meta({ rest: { method: "GET", path: "/api/tokens", summary: "The named tokens, newest first" } })
    .output(z.object({ tokens: z.array(tokenJson) }))
    .query(async ({ ctx: { ctx } }) => ({
      tokens: (await ctx.db.token.findMany({ orderBy: { id: "desc" } })).map(toJson),
    })),

  create: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/tokens", summary: "Creates a named token", status: 201 } })
    .input(z.object({ name, role }))
    .output(z.object({ name: z.string(), token: z.string().describe("Shown only this once") }))
    .mutation(async ({ ctx: { ctx, actor }, input }) => ({
      name: input.name,
      token: await createToken(ctx, input.name, input.role, actor),
    })),

  revoke: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/tokens/{id}/revoke",
        summary: "Revokes a token, ends its sessions and takes back its messages to the agent",
      },
    })
    .input(z.object({ id: z.int32() }))
    .output(tokenJson)
    .mutation(({ ctx: { ctx, actor }, input }) =>
      transaction(ctx, async (tx) => {
        const token = await revokeToken(tx, input.id, actor);
        await takeBackAll(tx, `operator:${token.name}`);
        return toJson(token);
      }),
    ),
});
