import { unescape as unescapeSegment } from "node:querystring";
import { readJsonObject } from "./body";
import { jsonLines } from "./json-lines";
import { type JsonSchema, jsonSchemaOf, PROCEDURES, type ProcedureInfo } from "./procedures";
import { appRouter } from "./root";
import type { RestMeta } from "./trpc";
import type { ApiContext, RawRoute } from "./types";

type Call = (input: unknown) => Promise<unknown>;

export interface RestRoute extends RawRoute {
  procedure: string;
  status: number;
  input: JsonSchema;
  output: JsonSchema;
}

/** The tRPC procedures that have `rest` metadata, served as REST routes. */
export const REST_ROUTES: RestRoute[] = PROCEDURES.flatMap((procedure) =>
  procedure.rest ? [restRoute(procedure, procedure.rest)] : [],
);

function restRoute(procedure: ProcedureInfo, { status, follow, ...rest }: RestMeta): RestRoute {
  const input = jsonSchemaOf(procedure.input, "input");
  return {
    ...rest,
    procedure: procedure.name,
    access: procedure.access ?? "write",
    contentType: "application/json",
    status: status ?? 200,
    input,
    output: jsonSchemaOf(procedure.output, "output"),
    async handle(request, api) {
      const url = new URL(request.url);
      const fields: Record<string, unknown> = {
        ...typed(Object.fromEntries(url.searchParams), input),
        ...(await readJsonObject(request)),
        ...typed(matchPath(rest.path, url.pathname) ?? {}, input),
      };
      if (follow && fields.follow === true) {
        return jsonLines(
          api.ctx,
          (await callerOf(follow, api, request.signal)(fields)) as AsyncIterable<unknown[]>,
        );
      }
      return Response.json((await callerOf(procedure.name, api)(fields)) ?? {}, { status });
    },
  };
}

function callerOf(name: string, api: ApiContext, signal?: AbortSignal): Call {
  const caller: unknown = appRouter.createCaller(api, { signal });
  return name.split(".").reduce((parent, key) => (parent as Record<string, unknown>)[key], caller) as Call;
}

/** The parameters of a path such as `/api/actions/{id}/approve`, or null if it is another path. */
export function matchPath(template: string, path: string): Record<string, string> | null {
  const wanted = template.split("/");
  const given = path.split("/");
  if (wanted.length !== given.length) return null;
  const parameters: Record<string, string> = {};
  for (const [index, segment] of wanted.entries()) {
    const text = given[index] ?? "";
    if (segment.startsWith("{") && text !== "") parameters[segment.slice(1, -1)] = unescapeSegment(text);
    else if (segment !== text) return null;
  }
  return parameters;
}

/** Converts a URL's parameters to their fields' types. Invalid ones stay text, for the schema to refuse. */
function typed(texts: Record<string, string>, input: JsonSchema): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(texts).map(([key, text]) => [key, typedValue(text, input.properties?.[key])]),
  );
}

function typedValue(text: string, schema: JsonSchema | boolean | undefined): unknown {
  if (typeof schema !== "object") return text;
  const types = [schema, ...(schema.anyOf ?? [])].flatMap((option) => option.type ?? []);
  const isNumeric = types.includes("integer") || types.includes("number");
  if (isNumeric && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (types.includes("boolean") && /^(true|false|1|0)$/.test(text)) return text === "true" || text === "1";
  if (types.includes("array"))
    return text.split(",").map((item) => typedValue(item, schema.items as JsonSchema));
  return text;
}
