"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Ban } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { useDialog } from "@/components/ui/dialog-host";
import { Field, Input, Select } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";

const LENGTHS_HOURS = { "A day": 24, "A week": 168, "30 days": 720, "A year": 8_760 };
const UNCHANGED = 0;
const HOUR_MS = 3_600_000;

/** A button that bans a host. If no host is given, its dialog asks for one. */
export function BanButton({ hostId }: { hostId?: number }): ReactNode {
  const open = useDialog();
  const ask = (): void => open((close) => <BanDialog hostId={hostId} onClose={close} />);
  return (
    <Button size="sm" icon={Ban} disabledReason={useReadOnlyReason()} onClick={ask}>
      {hostId === undefined ? "Ban a host" : "Ban"}
    </Button>
  );
}

function BanDialog({ hostId, onClose }: { hostId: number | undefined; onClose: () => void }): ReactNode {
  const [host, setHost] = useState(String(hostId ?? ""));
  const bans = useQuery(trpc.offers.bans.queryOptions()).data?.bans;
  const standing = bans?.find((each) => each.host_id === Number(host));
  const [chosenHours, setHours] = useState(UNCHANGED);
  const hours = chosenHours || (standing ? UNCHANGED : LENGTHS_HOURS["A week"]);
  const hoursLeft = (): number => (Date.parse(standing?.expires_at ?? "") - Date.now()) / HOUR_MS;
  const [reason, setReason] = useState("");
  const ban = useMutation(trpc.offers.ban.mutationOptions({ onSuccess: onClose }));
  return (
    <ConfirmDialog
      title={hostId === undefined ? "Ban a host" : `Ban host ${hostId}?`}
      description="Nothing new is rented on it until the ban ends. An instance that is already there goes on."
      confirmLabel={standing ? "Change the ban" : "Ban"}
      busy={ban.isPending}
      disabledReason={
        /^\s*\d+\s*$/.test(host)
          ? !bans && "The standing bans are still being read."
          : "Enter the host's number."
      }
      onConfirm={() => ban.mutate({ host_id: Number(host), hours: hours || hoursLeft(), reason })}
      onClose={onClose}
    >
      {hostId === undefined && (
        <Field label="Host" help="vast.ai calls it the machine id.">
          {(control) => (
            <Input {...control} inputMode="numeric" value={host} onChange={(e) => setHost(e.target.value)} />
          )}
        </Field>
      )}
      {standing && (
        <Notice tone="warn" title="This host is already banned">
          The ban ends <Time at={standing.expires_at} />. Its reason stays unless you give another:{" "}
          {standing.reason}
        </Notice>
      )}
      <Field label="For how long">
        {(control) => (
          <Select {...control} value={hours} onChange={(e) => setHours(Number(e.target.value))}>
            {standing && <option value={UNCHANGED}>Keep its end</option>}
            {Object.entries(LENGTHS_HOURS).map(([name, length]) => (
              <option key={name} value={length}>
                {name}
              </option>
            ))}
          </Select>
        )}
      </Field>
      <Field label="Reason">
        {(control) => (
          <Input {...control} maxLength={500} value={reason} onChange={(e) => setReason(e.target.value)} />
        )}
      </Field>
    </ConfirmDialog>
  );
}
