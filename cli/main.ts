import { describeError } from "@/server/core/errors";
import { program } from "./program";
import { secrets } from "./secrets";

// A reader that has seen enough, such as `head`, closes the pipe. That must not stop a server.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`fleetwarden: ${secrets.clean(describeError(error))}\n`);
  process.exitCode = 1;
}
