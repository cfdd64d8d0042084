import { z } from "zod";
import { setting } from "../define";

export const agent = {
  agent_interval_seconds: setting(
    z.number().min(1).max(86_400),
    300,
    "How often the agent looks at the fleet.",
  ),
  debounce_seconds: setting(z.number().min(1).max(600), 10, "Triggers this close together share one run."),
  context_tokens: setting(
    z.number().int().min(2_000),
    30_000,
    "The largest request to the model, tool definitions included.",
  ),
};
