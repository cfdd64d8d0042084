import { MAX_FAILED_SIGN_INS, MAX_GUESSED_BEARERS } from "@/server/api/auth/attempts";
import { UNGUESSABLE_LENGTH } from "@/server/api/auth/identify";
import { MAX_BODY_BYTES } from "@/server/api/body";
import { MAX_BATCH_CALLS } from "@/server/api/handler";
import { METRICS } from "@/server/api/metrics";
import { inputFields, isRestRoute } from "@/server/api/openapi";
import type { RestRoute } from "@/server/api/rest";
import { ROUTES } from "@/server/api/routes";
import type { Access, RawRoute } from "@/server/api/types";
import { code, describeType, fenced, table } from "./markdown";
import { ReplyShapes } from "./reply-shapes";

const TOKEN_NEEDED: Record<Access, string> = {
  open: "none",
  token: "any, or MCP",
  read: "any",
  write: "operator",
};

const INTRODUCTION = [
  "# API",
  "The console uses tRPC at `/api/trpc`, and the same procedures are served as REST. `/api/openapi.json` describes them for code generators. Keys are snake_case, times are ISO 8601 in UTC, and an unknown value is `null`.",
  fenced("sh", `curl -H "Authorization: Bearer $FLEETWARDEN_TOKEN" http://127.0.0.1:3000/api/demand`),
  `A body is a JSON object, whatever its content type says, and may be left out if no field is required. In a query, a list has commas between its items. A tRPC batch may have ${MAX_BATCH_CALLS} calls.`,
  "## Tokens",
  "The operator's own token is `FLEETWARDEN_TOKEN`, or the one in the link printed at start. Give each person and script a named token from the Tokens page, read-only or operator. The ledger records its actions as `operator:NAME`, and revoking it ends its sessions at once. The console trades a token for an HttpOnly, SameSite cookie that lasts 30 days.",
  `An address may fail ${MAX_FAILED_SIGN_INS} sign-ins a minute. If \`FLEETWARDEN_TOKEN\` has fewer than ${UNGUESSABLE_LENGTH} characters, it may also send only ${MAX_GUESSED_BEARERS} wrong bearer tokens a minute, and then that token is refused with the rest. Each replica counts for itself, and behind a proxy all clients are one address.`,
  "## Errors",
  "An error is JSON with a stable `code` and a `message` that says what to do. A missing token is answered before any other check. The gate's refusals, such as `428 diagnosis_required`, have the same form, and [Safety](safety.md) gives their rules.",
  table(
    ["Status", "Code", "Cause"],
    [
      ["400", "`invalid_json`, `invalid_input`", "The body is not a JSON object, or a field is wrong"],
      ["401", "`unauthorized`", "The token is missing, wrong or revoked"],
      ["403", "`read_only`", "The route needs an operator's token"],
      ["403", "`mcp_only`", "The token works only over [MCP](mcp.md)"],
      [
        "403",
        "`foreign_host`",
        "`Host` is not an IP address, `localhost` or the host of `FLEETWARDEN_PUBLIC_URL`",
      ],
      ["403", "`cross_site`", "A browser sent the request for another site"],
      ["404, 405", "`not_found`, `method_not_allowed`", "There is no such thing, or no such route"],
      ["413", "`body_too_large`", `The body is larger than ${MAX_BODY_BYTES / 1e6} MB`],
      ["429", "`too_many_attempts`", "Too many wrong tokens have come from one address within a minute"],
      ["500", "`internal_error`", "A fault in Fleetwarden. The cause is in its log"],
      ["503, 507", "`database_unavailable`, `disk_full`", "The database cannot be used for now"],
    ],
  ),
];

export function apiPage(): string[] {
  const routes = ROUTES.toSorted((a, b) => a.path.localeCompare(b.path, "en"));
  const replies = new ReplyShapes();
  return [
    ...INTRODUCTION,
    "## Routes",
    table(
      ["Route", "Token", "Does"],
      routes.map((route) => [
        isRestRoute(route) ? link(route) : code(title(route)),
        TOKEN_NEEDED[route.access],
        route.summary,
      ]),
    ),
    ...routes.filter(isRestRoute).flatMap((route) => routeSection(route, replies)),
    "## Metrics",
    "A series whose value is unknown is left out, never reported as 0. Prometheus needs a token, and a read-only one will do.",
    fenced(
      "yaml",
      "scrape_configs:",
      "  - job_name: fleetwarden",
      "    authorization: { credentials_file: /etc/prometheus/fleetwarden.token }",
      '    static_configs: [{ targets: ["127.0.0.1:3000"] }]',
    ),
    table(
      ["Metric", "Meaning"],
      Object.entries(METRICS).map(([name, { help }]) => [code(`fleetwarden_${name}`), help]),
    ),
  ];
}

function title({ method, path }: RawRoute): string {
  return `${method} ${path}`;
}

function link(route: RawRoute): string {
  return `[${code(title(route))}](#${anchor(route)})`;
}

/** Makes a route's anchor as GitHub does from its heading. */
function anchor(route: RawRoute): string {
  return title(route)
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replace(" ", "-");
}

function routeSection(route: RestRoute, replies: ReplyShapes): string[] {
  const heading = `### ${title(route)}`;
  if (route.path === "/api/settings") {
    return [
      heading,
      `${route.summary}. The keys are those in [Configuration](configuration.md#settings), as one flat object.`,
    ];
  }
  const inputs = inputFields(route).map(({ name, in: place, required, schema }) => [
    code(name),
    `${place}${required ? "" : ", optional"}`,
    describeType(schema),
    schema.description ?? "",
  ]);
  const { outline, notes } = replies.describe(route.output, link(route));
  return [
    heading,
    `${route.summary}.`,
    ...(inputs.length > 0 ? [table(["Field", "In", "Values", "Meaning"], inputs)] : []),
    `Answers ${route.status} with ${code(outline)}.`,
    ...(notes.length > 0 ? [notes.join("\n")] : []),
  ];
}
