import { VARIABLE_GROUPS } from "@/cli/environment/variables";
import { jsonSchemaOf } from "@/server/api/procedures";
import type { SettingDefinition } from "@/server/settings/define";
import { SETTING_GROUPS } from "@/server/settings/schema";
import { GENERIC_DEFAULTS } from "@/server/workloads/generic/defaults";
import { code, describeType, fenced, table } from "./markdown";

export function configurationPage(): string[] {
  return [
    "# Configuration",
    "Addresses and secrets come from the environment, and are read at start. Policy is in the settings, which live in the database and take effect at once.",
    "## Environment",
    "A `.env` file in the current folder, of up to 1 MB, is read too, and the environment wins over it. A byte-order mark, Windows line ends, quotes and stray spaces make no difference, and an empty value is no value. Put a value in quotes if it has a `#`. A bad value stops the start with an error that names the variable, and a name that is nearly one of these gets a note.",
    ...variableTables(),
    "## Settings",
    "Change them on the Settings page, or through the API. A change to several is applied whole or not at all. Durations take fractions. The defaults are those of live mode: the sandbox starts with quicker ones.",
    fenced(
      "sh",
      `curl -X PATCH -H "Authorization: Bearer $FLEETWARDEN_TOKEN" http://127.0.0.1:3000/api/settings \\`,
      `  -d '{"max_instances": 8, "max_dollars_per_day": 60}'`,
    ),
    "Some defaults follow `workload`, and one follows `worker_command`. A value that you set stays, even if it equals the default at the time; `DELETE /api/settings/{key}`, or Use the default on the page, lets it follow again. A change that names most of the settings is taken for an export, whose defaults are not kept as your choices. A new installation whose source is `QUEUE_URL` starts as `generic`.",
    ...settingTables(),
    "### The defaults of `generic`",
    "The tables above give the defaults of the workload `curio`. With `generic`, these differ:",
    table(
      ["Setting", "Default"],
      Object.entries(GENERIC_DEFAULTS).map(([key, value]) => [code(key), written(value)]),
    ),
    "## Secrets",
    "Exports (`GET /api/settings/export`), read-only tokens and the history of changes show `[redacted]` for every value in `worker_env`, for `worker_onstart`, `worker_command`, `worker_ready_command` and `queue_sql`, and for the login and query in `status_url`. An operator sees all of these but the values of 8 characters or more in `worker_env`. Sending `[redacted]` back leaves the value as it is; where none is stored, the change is refused until you enter it.",
    "Logs blank out the longer values of `worker_env` anywhere, and the shorter ones after their names. They also blank out a script's lines that pass a value, and whatever in a script looks like a password or a token. Put what is no secret in `worker_vars`: a value that you move there shows in new log lines at once.",
  ];
}

function written(value: unknown): string {
  return code(typeof value === "string" && value ? value : JSON.stringify(value));
}

function variableTables(): string[] {
  return Object.entries(VARIABLE_GROUPS).flatMap(([heading, variables]) => {
    const rows = Object.entries(variables).map(([name, { schema, help }]) => {
      const initial = schema.parse(undefined);
      return [code(name), initial === undefined ? "" : code(initial), help];
    });
    return [`### ${heading}`, table(["Variable", "Default", "Meaning"], rows)];
  });
}

function settingTables(): string[] {
  return Object.entries(SETTING_GROUPS).flatMap(([heading, settings]) => {
    const rows = Object.entries<SettingDefinition<unknown>>(settings).map(([key, setting]) => [
      code(key),
      written(setting.default),
      describeType(jsonSchemaOf(setting.schema, "input")),
      setting.help,
    ]);
    return [`### ${heading}`, table(["Setting", "Default", "Values", "Meaning"], rows)];
  });
}
