import { openApiDocument } from "./openapi";
import { RAW_ROUTES } from "./raw-routes";
import { REST_ROUTES } from "./rest";
import type { RawRoute } from "./types";

const openApiRoute: RawRoute = {
  method: "GET",
  path: "/api/openapi.json",
  access: "read",
  summary: "These routes as an OpenAPI 3.1 document",
  contentType: "application/json",
  handle: async (_request, { ctx }) => Response.json(openApiDocument(ROUTES, ctx.config.publicUrl)),
};

/** Every route on the console's port, except pages, tRPC and Inngest. */
export const ROUTES: RawRoute[] = [...REST_ROUTES, ...RAW_ROUTES, openApiRoute];
