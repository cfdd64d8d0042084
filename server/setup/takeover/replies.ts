import { z } from "zod";
import { Problem } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";

/** This limit leaves room in the column for the ids that we issue afterwards. */
const MAX_RUNNER_ID = 1_000_000_000;

const text = z.string().transform((value) => truncate(plainText(value).trim(), 400));

/** Tools that pass JSON through tables turn numbers into strings, and back. */
const numeric = <T extends z.ZodType>(schema: T): z.ZodPreprocess<T> =>
  z.preprocess((value) => (typeof value === "string" && value.trim() !== "" ? Number(value) : value), schema);

const worker = z.object({
  uuid: text.pipe(z.string().min(1)),
  label: text,
  runner_id: numeric(z.number().int().min(0).max(MAX_RUNNER_ID)),
  state: text
    .transform((state) => state.toLowerCase())
    .pipe(z.enum(["registered", "params_done", "bench_done", "running", "killed"])),
  min_rate: numeric(z.number().nullish()),
  bench_rate: numeric(z.number().nullish()),
});

const badHost = z.object({
  /** vast-manager takes any string here. */
  machine_id: z.union([text, z.number().transform(String)]),
  reason: text.nullish(),
});

export type OldWorker = z.infer<typeof worker>;
export type OldBan = z.infer<typeof badHost>;

/** A reply as it was saved, or already parsed. */
export type SavedReply = string | unknown[];

export function parseStatus(reply: SavedReply): OldWorker[] {
  return parseRows("/status", reply, worker, (row) => ("added_at" in row ? "/bad-host" : null));
}

export function parseBadHosts(reply: SavedReply): OldBan[] {
  return parseRows("/bad-host", reply, badHost, (row) => ("runner_id" in row ? "/status" : null));
}

function parseRows<T>(
  route: string,
  reply: SavedReply,
  schema: z.ZodType<T>,
  otherRoute: (row: object) => string | null,
): T[] {
  const refuse = (why: string): Problem =>
    new Problem(400, "unreadable_reply", `The ${route} reply ${truncate(plainText(why), 300)}`);

  const json = typeof reply === "string" ? parseSaved(reply, refuse) : reply;
  // PowerShell unwraps a list of one.
  const rows = Array.isArray(json) ? json : [json].filter((row) => row !== null);
  return rows.map((row: unknown, index) => {
    if (typeof row === "object" && row !== null) {
      if ("error" in row) throw refuse(`is an error from vast-manager: ${JSON.stringify(row.error)}.`);
      if (otherRoute(row)) throw refuse(`looks like the ${otherRoute(row)} reply. Swap the two.`);
    }
    const parsed = schema.safeParse(row);
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    throw refuse(
      `has a bad \`${issue?.path.join(".") || "entry"}\` in entry ${index + 1}: ${issue?.message}.`,
    );
  });
}

/** Also reads what `curl -i` and `jq '.[]'` write, a chat's code fence, and a terminal's colours and `%`. */
function parseSaved(saved: string, refuse: (why: string) => Problem): unknown {
  const body = plainText(saved.replace(/\r\n?/g, "\n"))
    .trim()
    .replace(/^```\w*\n|\n```$/g, "")
    .replace(/^(HTTP\/[\d.]+ \d{3}.*\n(?:.+\n)*\n)+/, "")
    .replace(/%$/, "");
  if (body === "") throw refuse("is empty. Check that vast-manager was running when it was saved.");
  if (body.startsWith("<")) throw refuse("is a web page, not JSON. Save it with curl.");
  try {
    return JSON.parse(body.startsWith("{") ? `[${body.replace(/\}[ \t]*\n(?=\s*\{)/g, "},\n")}]` : body);
  } catch (error) {
    throw refuse(`is not whole JSON: ${(error as SyntaxError).message}.`);
  }
}
