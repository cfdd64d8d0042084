import { VERSION } from "@/server/core/package";
import type { JsonSchema } from "./procedures";
import type { RestRoute } from "./rest";
import type { RawRoute } from "./types";

export interface Field {
  name: string;
  in: "path" | "query" | "body";
  required: boolean;
  schema: JsonSchema;
}

const ERROR_SCHEMA: JsonSchema = {
  type: "object",
  properties: {
    code: { type: "string", description: "Stable, such as `diagnosis_required`" },
    message: { type: "string", description: "What went wrong, and what to do next" },
  },
  required: ["code", "message"],
};

export function isRestRoute(route: RawRoute): route is RestRoute {
  return "procedure" in route;
}

/** The fields of a route's input, each with the place where a client puts it. */
export function inputFields({ input, path, method }: RestRoute): Field[] {
  const otherwise = method === "GET" || method === "DELETE" ? "query" : "body";
  return Object.entries(input.properties ?? {}).map(([name, schema]) => ({
    name,
    in: path.includes(`{${name}}`) ? "path" : otherwise,
    required: input.required?.includes(name) ?? false,
    schema: typeof schema === "object" ? schema : {},
  }));
}

export function openApiDocument(routes: RawRoute[], serverUrl: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Fleetwarden", version: VERSION },
    servers: [{ url: serverUrl }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Error: ERROR_SCHEMA },
    },
  };
}

function operation(route: RawRoute): object {
  const { status, output } = isRestRoute(route) ? route : { status: 200, output: {} };
  return {
    summary: route.summary,
    ...(route.access === "write" && { description: "Needs an operator's token." }),
    security: route.access === "open" ? [] : [{ token: [] }],
    ...(isRestRoute(route) && request(route)),
    responses: {
      [status]: { description: "Success", content: { [route.contentType]: { schema: output } } },
      default: {
        description: "A refusal or an error",
        content: json({ $ref: "#/components/schemas/Error" }),
      },
    },
  };
}

function request(route: RestRoute): object {
  const fields = inputFields(route);
  const body = fields.filter((field) => field.in === "body");
  const required = body.filter((field) => field.required).map((field) => field.name);
  const properties = Object.fromEntries(body.map((field) => [field.name, field.schema]));
  const hasBody = body.length > 0 || route.method === "PATCH" || route.method === "PUT";
  return {
    operationId: route.procedure.replaceAll(".", "_"),
    tags: route.procedure.split(".", 1),
    parameters: fields
      .filter((field) => field.in !== "body")
      // A list is one parameter, with commas.
      .map((field) => ({ ...field, ...(field.schema.type === "array" && { explode: false }) })),
    ...(hasBody && {
      requestBody: { required: required.length > 0, content: json({ type: "object", properties, required }) },
    }),
  };
}

function json(schema: JsonSchema): object {
  return { "application/json": { schema } };
}
