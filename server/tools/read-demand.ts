import { z } from "zod";
import { demandReport } from "@/server/reports/demand";
import { defineTool } from "./tool";

export const readDemand = defineTool({
  name: "read_demand",
  description: "The queue by job type, the pipeline and throughput.",
  effect: "reads",
  input: z.object({}),
  run: (ctx) => demandReport(ctx),
});
