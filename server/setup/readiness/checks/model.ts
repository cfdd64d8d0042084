import { checkToolCalling } from "@/server/llm/check";
import { LlmError } from "@/server/llm/types";
import { TOOL_DEFINITIONS } from "@/server/tools/registry";
import type { Check } from "../check";

export const model: Check = {
  title: "Model",
  async run({ ctx }) {
    if (!ctx.llm) {
      return {
        status: "skip",
        message: "The agent is off. The planner manages the fleet without it.",
        fix: "To turn it on, set `OPENAI_MODEL`, with `OPENAI_BASE_URL` and `OPENAI_API_KEY` as your server needs.",
      };
    }
    try {
      await checkToolCalling(ctx, TOOL_DEFINITIONS);
      return {
        status: "pass",
        message: `\`${ctx.llm.model}\` accepted the agent's tools, called a test tool and took its result.`,
      };
    } catch (error) {
      if (!(error instanceof LlmError)) throw error;
      return {
        status: "fail",
        message: error.message,
        fix: "Check `OPENAI_BASE_URL`, `OPENAI_API_KEY` and `OPENAI_MODEL`, or unset the last to run without the agent.",
      };
    }
  },
};
