import { oneLine } from "../billing-text";
import { apiCommand, type CommonOptions, parseId } from "../options";
import { print } from "../output";

const ID_HELP = "the request's id, as `fleetwarden ls` shows it";

export const approveCommand = apiCommand("approve")
  .description("approve a waiting request; the gate checks it again")
  .argument("<id>", ID_HELP, parseId)
  .action(async (id: number, options: CommonOptions) => {
    const { serverApi } = await import("../connect");
    // Without a server the gate would judge by old readings, and nothing would carry the request out.
    const { trpc } = await serverApi(options);
    const answer = await trpc.actions.approve.mutate({ id });
    print(options, answer, `Approved request ${id}. ${oneLine(answer.message)}`);
  });

export const rejectCommand = apiCommand("reject")
  .description("reject a waiting request")
  .argument("<id>", ID_HELP, parseId)
  .option("--note <text>", "say why; the agent reads it")
  .option("--undo", "undo its rejection, so that the planner may ask again at once")
  .action(async (id: number, options: CommonOptions & { note?: string; undo?: boolean }) => {
    const { withApi } = await import("../connect");
    await withApi({ ...options, needsData: true }, async ({ trpc }) => {
      if (options.undo) {
        const action = await trpc.actions.undoRejection.mutate({ id });
        return print(
          options,
          action,
          `The rejection of request ${id} is undone, so the planner may ask again.`,
        );
      }
      const action = await trpc.actions.reject.mutate({ id, note: options.note });
      print(options, action, `Rejected request ${id}: ${oneLine(action.summary)}.`);
    });
  });
