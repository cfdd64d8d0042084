import type { Actor } from "@/server/core/actor";
import type { Core } from "@/server/db/core";
import { revokeLease } from "@/server/db/lease";
import { transaction } from "@/server/db/transaction";
import { raiseTrigger } from "@/server/triggers/raise";
import { saveHistory } from "./conversation/history";
import { AGENT_LEASE } from "./lease";
import { retryNow } from "./retry";
import { cancelRunning } from "./run-record";

/**
 * Archives the conversation and asks for a fresh run. Memory, approvals, wakes and waiting messages are kept.
 * A run in progress loses its lease, so it can no longer act or write.
 */
export function resetAgent(core: Core, actor: Actor): Promise<void> {
  return transaction(core, async (tx) => {
    await revokeLease(tx, AGENT_LEASE);
    await cancelRunning(tx, "The conversation was reset.", { kept: false });
    await saveHistory(tx, { summary: { text: "", droppedRuns: 0 }, runs: [] });
    await retryNow(tx);
    await raiseTrigger(tx, {
      kind: "reset",
      key: "reset",
      detail: `The conversation was reset by ${actor}. Your objectives and notes still hold.`,
    });
  });
}
