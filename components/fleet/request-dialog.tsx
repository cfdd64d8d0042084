"use client";

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { describeFailure, problemOf } from "@/components/client/errors";
import { api } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Checkbox, Field, Input } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import type { Finding } from "@/server/db/types";
import { nameInstances, REQUESTS, type RequestKind } from "./requests";

export interface Request {
  kind: RequestKind;
  vastIds: number[];
}

interface Found {
  vastId: number;
  finding: Finding;
  summary: string;
}

interface Outcome {
  accepted: { vastId: number; message: string }[];
  undiagnosed: number[];
  refused: { vastId: number; message: string }[];
}

/** Sends the requests one at a time, since the gate would queue them anyway and connections are few. */
async function send({ kind, vastIds }: Request, reason: string, force: boolean): Promise<Outcome> {
  const outcome: Outcome = { accepted: [], undiagnosed: [], refused: [] };
  for (const vastId of vastIds) {
    try {
      const { message } = await api.fleet[kind].mutate({ vast_id: vastId, reason, force });
      outcome.accepted.push({ vastId, message });
    } catch (error) {
      if (problemOf(error)?.httpStatus === 428) outcome.undiagnosed.push(vastId);
      else outcome.refused.push({ vastId, message: describeFailure(error) });
    }
  }
  return outcome;
}

function diagnoseAll(vastIds: number[]): Promise<Found[]> {
  return Promise.all(
    vastIds.map(async (vastId) => ({ vastId, ...(await api.instance.diagnose.mutate({ vast_id: vastId })) })),
  );
}

function announce(verb: string, { accepted, refused }: Outcome): void {
  const [first] = accepted;
  if (first)
    toast.success(accepted.length === 1 ? first.message : `${verb}: ${accepted.length} requests accepted.`);
  for (const { vastId, message } of refused) toast.error(`Instance ${vastId}: ${message}`);
}

/**
 * Confirms a request and sends it. If the gate requires a diagnosis first, offers to run one or to force it.
 */
export function RequestDialog({ request, onClose }: { request: Request; onClose: () => void }): ReactNode {
  const { verb, consequence, force: forceLabel } = REQUESTS[request.kind];
  const [vastIds, setVastIds] = useState(request.vastIds);
  const [undiagnosed, setUndiagnosed] = useState(false);
  const [reason, setReason] = useState("");
  const [force, setForce] = useState(false);
  const diagnosis = useMutation({ mutationFn: diagnoseAll, onSuccess: () => setUndiagnosed(false) });
  const sending = useMutation({
    mutationFn: (forced: boolean) => send({ kind: request.kind, vastIds }, reason, forced),
    onSuccess(outcome) {
      announce(verb, outcome);
      if (outcome.undiagnosed.length === 0) return onClose();
      setVastIds(outcome.undiagnosed);
      setUndiagnosed(true);
    },
  });

  const forceButton = (
    <Button variant="danger" busy={sending.isPending} onClick={() => sending.mutate(true)}>
      Force {verb.toLowerCase()}
    </Button>
  );
  return (
    <ConfirmDialog
      title={`${verb} ${nameInstances(vastIds)}?`}
      description={vastIds.length > 1 ? `${vastIds.join(", ")}. ${consequence}` : consequence}
      confirmLabel={undiagnosed ? "Diagnose first" : verb}
      danger={request.kind === "destroy" && !undiagnosed}
      busy={undiagnosed ? diagnosis.isPending : sending.isPending}
      alternative={undiagnosed && forceButton}
      onConfirm={() => (undiagnosed ? diagnosis.mutate(vastIds) : sending.mutate(force))}
      onClose={onClose}
    >
      {undiagnosed ? (
        <Notice tone="warn" title="There is no fresh diagnosis.">
          A machine that looks dead is often starting or working. Forcing skips the look, and loses any job in
          hand.
        </Notice>
      ) : (
        <>
          {diagnosis.data && <Findings found={diagnosis.data} />}
          <Field label="Reason (optional)">
            {(control) => (
              <Input
                {...control}
                maxLength={1_000}
                value={reason}
                onChange={(e) => setReason(e.target.value)}
              />
            )}
          </Field>
          {forceLabel && <Checkbox label={forceLabel} checked={force} onChange={() => setForce(!force)} />}
        </>
      )}
    </ConfirmDialog>
  );
}

function Findings({ found }: { found: Found[] }): ReactNode {
  return (
    <ul aria-label="Findings" className="space-y-2 rounded-lg border p-3 text-[13px]">
      {found.map(({ vastId, finding, summary }) => (
        <li key={vastId}>
          <Status of="finding" is={finding} /> <span className="mx-1 font-medium">{vastId}</span> {summary}
        </li>
      ))}
    </ul>
  );
}
