import { MIN_SECRET_LENGTH, REDACTED } from "@/server/core/secrets";
import type { Settings } from "./schema";

type Environment = Settings["worker_env"];

function maskEnvironment(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, value.length >= MIN_SECRET_LENGTH ? REDACTED : value]),
  );
}

/** The settings as a page, an export or a model may see them. */
export function publicSettings(settings: Settings): Settings {
  return { ...settings, worker_env: maskEnvironment(settings.worker_env) };
}
