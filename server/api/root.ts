import type { inferRouterOutputs } from "@trpc/server";
import { actionsRouter } from "./routers/actions";
import { agentRouter } from "./routers/agent";
import { alertsRouter } from "./routers/alerts";
import { costsRouter } from "./routers/costs";
import { demandRouter } from "./routers/demand";
import { fleetRouter } from "./routers/fleet";
import { instanceRouter } from "./routers/instance";
import { interviewRouter } from "./routers/interview";
import { offersRouter } from "./routers/offers";
import { overviewRouter } from "./routers/overview";
import { poolsRouter } from "./routers/pools";
import { readinessRouter } from "./routers/readiness";
import { sandboxRouter } from "./routers/sandbox";
import { settingsRouter } from "./routers/settings";
import { settingsFileRouter } from "./routers/settings-file";
import { systemRouter } from "./routers/system";
import { tokensRouter } from "./routers/tokens";
import { whatIfRouter } from "./routers/what-if";
import { router } from "./trpc";

export const appRouter = router({
  agent: agentRouter,
  alerts: alertsRouter,
  costs: costsRouter,
  readiness: readinessRouter,
  system: systemRouter,
  overview: overviewRouter,
  settings: settingsRouter,
  settingsFile: settingsFileRouter,
  interview: interviewRouter,
  pools: poolsRouter,
  demand: demandRouter,
  fleet: fleetRouter,
  instance: instanceRouter,
  offers: offersRouter,
  actions: actionsRouter,
  sandbox: sandboxRouter,
  tokens: tokensRouter,
  whatIf: whatIfRouter,
});

export type AppRouter = typeof appRouter;
export type RouterOutputs = inferRouterOutputs<AppRouter>;
