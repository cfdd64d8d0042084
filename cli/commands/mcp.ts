import { Command } from "commander";
import { type ModeOptions, rehearsalOption, sandboxOption } from "../options";

export const mcpCommand = new Command("mcp")
  .description("serve the agent's tools to an MCP client, on standard input and output")
  .addOption(sandboxOption)
  .addOption(rehearsalOption)
  .action(async (options: ModeOptions) => {
    const { relayMcp } = await import("../mcp");
    await relayMcp(options);
  });
