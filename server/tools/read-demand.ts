import { z } from "zod";
import { demandReport } from "@/server/reports/demand";
import { narrowed } from "@/server/reports/scope";
import { defineTool, poolName } from "./tool";

export const readDemand = defineTool({
  name: "read_demand",
  description: "The jobs that wait and run, by type, and how fast they finish.",
  effect: "reads",
  input: z.object({ pool: poolName }),
  run: async (ctx, input) => demandReport(await narrowed(ctx, input)),
});
