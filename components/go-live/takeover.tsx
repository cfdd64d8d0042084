"use client";

import { useMutation } from "@tanstack/react-query";
import { HeartHandshake } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeFailure } from "@/components/client/errors";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { FieldError } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import type { RouterOutputs } from "@/server/api/root";
import { counted, dollars } from "@/server/core/format";
import { SavedReplyField } from "./saved-reply-field";

type Summary = RouterOutputs["readiness"]["takeOver"];

export function Takeover(): ReactNode {
  const readOnlyReason = useReadOnlyReason();
  const [status, setStatus] = useState("");
  const [badHosts, setBadHosts] = useState("");
  const replies = { status: status.trim() || undefined, bad_hosts: badHosts.trim() || undefined };
  const preview = useMutation(trpc.readiness.takeOver.mutationOptions({ meta: { quiet: true } }));
  const takeOver = useMutation(trpc.readiness.takeOver.mutationOptions({ onSuccess: () => preview.reset() }));

  return (
    <Card
      title="Take over from vast-manager"
      description="Its workers are adopted as they run, with their uuids and runner ids, and its bans are kept. Save both replies, then stop it."
    >
      <div className="grid grid-cols-1 gap-4 md:grid-cols-2">
        <SavedReplyField route="/status" value={status} onChange={setStatus} />
        <SavedReplyField route="/bad-host" value={badHosts} onChange={setBadHosts} />
      </div>
      {preview.error && <FieldError>{describeFailure(preview.error)}</FieldError>}
      <Button
        className="mt-4"
        icon={HeartHandshake}
        busy={preview.isPending}
        disabledReason={
          readOnlyReason ?? (!replies.status && !replies.bad_hosts && "Paste or open a reply first.")
        }
        onClick={() => {
          takeOver.reset();
          preview.mutate({ ...replies, preview: true });
        }}
      >
        Review the takeover
      </Button>
      {takeOver.data && <Done summary={takeOver.data} />}
      {preview.data && (
        <ConfirmDialog
          title={`Take over ${counted(preview.data.instances.length, "instance")}?`}
          description="Nothing is restarted. From now on they count against the caps, and may be drained and destroyed like any rental."
          confirmLabel="Take over"
          busy={takeOver.isPending}
          onConfirm={() => takeOver.mutate(replies)}
          onClose={() => preview.reset()}
        >
          <Review summary={preview.data} />
        </ConfirmDialog>
      )}
    </Card>
  );
}

function Review({ summary }: { summary: Summary }): ReactNode {
  const { instances, banned_hosts, last_runner_id, notes } = summary;
  return (
    <div className="text-[13px]">
      <Facts>
        <Fact label="Instances">{instances.map(({ vast_id }) => vast_id).join(", ") || "None"}</Fact>
        <Fact label="They cost">
          {dollars(instances.reduce((sum, each) => sum + each.dollars_per_hour, 0))} an hour
        </Fact>
        <Fact label="New bans">{counted(banned_hosts.length, "host")}</Fact>
        <Fact label="New runner ids">
          {last_runner_id === null ? "Unchanged" : `Above ${last_runner_id}`}
        </Fact>
      </Facts>
      <Notes notes={notes} />
    </div>
  );
}

function Done({ summary: { instances, banned_hosts, notes } }: { summary: Summary }): ReactNode {
  const title = `Took over ${counted(instances.length, "instance")} and ${counted(banned_hosts.length, "ban")}.`;
  return (
    <div className="mt-4">
      <Notice tone={notes.length > 0 ? "warn" : "good"} title={title}>
        <Notes notes={notes} />
      </Notice>
    </div>
  );
}

function Notes({ notes }: { notes: string[] }): ReactNode {
  if (notes.length === 0) return null;
  return (
    <ul className="wrap-anywhere mt-2 list-disc space-y-1 pl-4 text-[13px]">
      {[...new Set(notes)].map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  );
}
