import { Secrets } from "@/server/core/secrets";

/** The whole process shares this list, so that even a fatal error's message is redacted. */
export const secrets = new Secrets();
