import type { Context } from "@/server/context";
import { VERSION } from "@/server/core/package";
import { SET_A_SOURCE, sourcesInUse } from "@/server/demand/source";
import type { Setup } from "./core";
import { misspeltVariables } from "./environment/read";
import { type Mode, modeFolder } from "./mode";

const LIVE_ONLY = [
  "VAST_API_KEY",
  "DATABASE_URL",
  "CURIO_DATABASE_URL",
  "DEMAND_URL",
  "PROMETHEUS_URL",
  "QUEUE_URL",
] as const;

const HEADLINES: Record<Mode, string> = {
  live: "is live: it can spend money at vast.ai.",
  sandbox: "is running its sandbox: the machines, the queue and the dollars are simulated.",
  rehearsal:
    "is running a rehearsal: real jobs run on this computer, rentals are simulated, and it spends nothing.",
};

const MIN_STRONG_TOKEN_LENGTH = 16;

/** The text printed at start. It is the only place where the operator's generated token is shown. */
export function banner(setup: Setup, ctx: Context, operatorToken: string): string {
  const { env, mode } = setup;
  const { publicUrl } = ctx.config;
  const signIn = env.FLEETWARDEN_TOKEN
    ? `${publicUrl}/sign-in (with FLEETWARDEN_TOKEN)`
    : `${publicUrl}/api/sign-in?token=${operatorToken}`;
  const data = mode === "live" && env.DATABASE_URL ? "PostgreSQL, at DATABASE_URL" : modeFolder(env, mode);
  const lines = [
    `Sign in: ${signIn}`,
    `Data:    ${data}`,
    ...notes(setup, ctx).map((note) => `Note:    ${note}`),
  ];
  return `\nFleetwarden ${VERSION} ${HEADLINES[mode]}\n\n${lines.map((line) => `  ${line}\n`).join("")}\n`;
}

/** Lists variables that are ignored or missing, which the operator would otherwise discover late. */
function notes({ env, mode, plan }: Setup, ctx: Context): string[] {
  const ignored = mode === "sandbox" ? LIVE_ONLY.filter((name) => env[name]) : [];
  const [source] = sourcesInUse((name) => env[name]);
  const isTokenWeak = env.FLEETWARDEN_TOKEN && env.FLEETWARDEN_TOKEN.length < MIN_STRONG_TOKEN_LENGTH;
  return [
    ...misspeltVariables().map(
      (name) => `${name} is set, but there is no such variable. Check its spelling.`,
    ),
    ignored.length > 0 && `The sandbox does not use ${ignored.join(" or ")}.`,
    mode !== "sandbox" &&
      env.QUEUE_URL &&
      source !== "QUEUE_URL" &&
      `QUEUE_URL is ignored, because ${source} is set.`,
    ...(plan?.notes ?? []),
    !ctx.demand && !ctx.ownQueues?.size && `Nothing is rented without a demand source. ${SET_A_SOURCE}`,
    !env.OPENAI_MODEL &&
      (env.OPENAI_API_KEY || env.OPENAI_BASE_URL) &&
      "Your model is not used until OPENAI_MODEL is set.",
    isTokenWeak &&
      `FLEETWARDEN_TOKEN could be guessed. Give it ${MIN_STRONG_TOKEN_LENGTH} random characters or more.`,
  ].filter((note) => typeof note === "string");
}
