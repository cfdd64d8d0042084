import { Secrets } from "@/server/core/secrets";

/** One for the process, so that even its last words are cleaned. */
export const secrets = new Secrets();
