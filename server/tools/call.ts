import type { Context } from "@/server/context";
import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import { faultsIn } from "@/server/core/validation";
import { isLeaseLost } from "@/server/db/lease";
import type { ToolCall } from "@/server/llm/types";
import { TOOLS } from "./registry";
import type { Invoker, Tool } from "./tool";

const DEFECTS: Record<NonNullable<ToolCall["defect"]>, string> = {
  broken_arguments: "400 broken_arguments: The arguments were not a JSON object, so nothing was run.",
  cut_off: "400 cut_off: Your reply reached its length limit, so none of its calls was run. Be briefer.",
};

/** Runs one call. A refusal or a failure is an ordinary result; only a lost lease is thrown. */
export async function callTool(ctx: Context, call: ToolCall, invoker: Invoker): Promise<string> {
  if (call.defect) return DEFECTS[call.defect];
  const tool = TOOLS.find(({ name }) => name === call.name);
  if (!tool) return `404 no_such_tool: There is no tool called ${call.name}.`;

  const input = tool.input.safeParse(JSON.parse(call.arguments));
  if (!input.success) {
    const faults = faultsIn(input.error);
    return plainText(`400 invalid_arguments: ${faults.join("; ")}`);
  }
  return runTool(ctx, tool, input.data, invoker);
}

/** Runs a tool whose input has been checked. The result holds no secret. */
export async function runTool(
  ctx: Context,
  tool: Tool,
  input: Record<string, unknown>,
  invoker: Invoker,
): Promise<string> {
  try {
    const result = await tool.run(ctx, input, invoker);
    return ctx.secrets.clean(typeof result === "string" ? result : JSON.stringify(result));
  } catch (error) {
    if (isLeaseLost(error)) throw error;
    if (error instanceof Problem) return ctx.secrets.clean(`${error.status} ${error.code}: ${error.message}`);
    ctx.log.error({ err: error, tool: tool.name }, "an agent tool failed");
    return "500 tool_failed: The tool failed. Read the ledger before you ask for the same action again.";
  }
}

/** The result of a refusal or a failure begins with its status and code, such as `428 diagnosis_required:`. */
export function isRefusal(result: string): boolean {
  return /^[45]\d\d \w+:/.test(result);
}
