import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import { Badge } from "@/components/ui/badge";
import type { RunDetail } from "@/server/agent/timeline";

export function Verdict({ run }: { run: RunDetail }): ReactNode {
  const { verdict, claimed_verdict: claimed } = run;
  const corrected =
    claimed && (claimed.action !== verdict.action || claimed.state_changed !== verdict.state_changed);
  const place = run.in_context ? "kept" : run.kept ? "archived" : "dropped";
  return (
    <div className="flex flex-wrap items-center gap-1.5 text-subtle text-xs">
      <span className="mr-0.5 font-medium">Verdict</span>
      <Badge tone={verdict.action ? "accent" : "neutral"}>{verdict.action ? "Acted" : "No action"}</Badge>
      {verdict.state_changed !== null && (
        <Badge tone={verdict.state_changed ? "accent" : "neutral"}>
          {verdict.state_changed ? "State changed" : "No change"}
        </Badge>
      )}
      {corrected && <span>as corrected by the ledger</span>}
      {!claimed && run.status === "done" && <span>from the ledger: the model gave none</span>}
      <span className="ml-auto">
        <Status of="context" is={place} />
      </span>
    </div>
  );
}
