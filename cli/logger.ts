import { format } from "node:util";
import { type DestinationStream, type Logger, pino } from "pino";
import pretty from "pino-pretty";
import { REDACTED, type Secrets } from "@/server/core/secrets";

const SECRET_FIELD = /(secret|token|password|api_?key|private_?key|authorization|cookie)$/i;

/** JSON lines on stderr, or short lines if a person is reading it. Every string passes through `secrets`. */
export function createLogger(level: string, secrets: Secrets, destination = standardError()): Logger {
  const clean = (field: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    return SECRET_FIELD.test(field) ? REDACTED : secrets.clean(value);
  };
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: pino.stdSerializers.err, error: pino.stdSerializers.err },
      // Each value is redacted separately, because redacting the whole line could break its JSON.
      hooks: { streamWrite: (line) => `${JSON.stringify(JSON.parse(line), clean)}\n` },
    },
    destination,
  );
}

/** Sends `console` output to the log, so that errors that libraries print are redacted too. */
export function captureConsole(log: Logger): void {
  const levels = { debug: "debug", log: "debug", info: "debug", warn: "warn", error: "error" } as const;
  for (const [method, level] of Object.entries(levels)) {
    console[method as keyof typeof levels] = (...values: unknown[]): void => log[level](format(...values));
  }
}

function standardError(): DestinationStream {
  return process.stderr.isTTY ? pretty({ destination: 2, sync: true, singleLine: true }) : process.stderr;
}
