import { z } from "zod";
import { setting } from "../define";

const tokens = z.number().int().min(1).max(1_000_000_000);

export const agent = {
  agent_interval_seconds: setting(
    z.number().min(1).max(86_400),
    300,
    "How often the agent looks at the fleet.",
  ),
  debounce_seconds: setting(z.number().min(1).max(600), 10, "Triggers this close together share one run."),
  context_tokens: setting(
    z.number().int().min(3_000).max(1_000_000),
    30_000,
    "The largest request to the model, tool definitions included.",
  ),
  max_reply_tokens: setting(
    z.number().int().min(256).max(128_000),
    4_096,
    "The longest reply from the model, its reasoning included. The model's window must hold this and `context_tokens` together.",
  ),
  max_turns_per_run: setting(z.number().int().min(1).max(100), 12, "How often one run may ask the model."),
  max_seconds_per_run: setting(z.number().min(1).max(3_600), 240, "How long one run may last."),
  max_tokens_per_run: setting(tokens, 300_000, "A run ends once its requests and replies add up to this."),
  max_tokens_per_day: setting(
    tokens,
    5_000_000,
    "After this many tokens in a UTC day, only your own messages and button presses reach the model.",
  ),
};
