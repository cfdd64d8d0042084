import { actionsExportRoute } from "./actions-export";
import { signInLinkRoute, signInRoute, signOutRoute } from "./auth/sign-in";
import { backupRoute } from "./backup";
import { mcpRoute } from "./mcp";
import { metricsRoute } from "./metrics";
import type { RawRoute } from "./types";

export const RAW_ROUTES: RawRoute[] = [
  signInLinkRoute,
  signInRoute,
  signOutRoute,
  metricsRoute,
  mcpRoute,
  backupRoute,
  actionsExportRoute,
];
