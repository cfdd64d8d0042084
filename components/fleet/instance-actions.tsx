"use client";

import { useMutation } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { api } from "@/components/client/trpc";
import { LOOKS } from "@/components/status/map";
import { Button } from "@/components/ui/button";
import { useDialog } from "@/components/ui/dialog-host";
import { AdoptButton } from "./adopt-button";
import { RequestDialog } from "./request-dialog";
import { REQUESTS, type RequestKind, type Target, whyNot } from "./requests";

/** The buttons for one instance. */
export function InstanceActions({ instance }: { instance: Target }): ReactNode {
  const { vast_id, managed, state } = instance;
  if (!managed && vast_id !== null && state !== "gone") return <AdoptButton vastId={vast_id} />;
  return <FleetActions targets={[instance]} />;
}

function eligible(kind: RequestKind | "diagnose", targets: Target[]): number[] {
  return targets.flatMap((target) => (whyNot(kind, target) === null ? (target.vast_id ?? []) : []));
}

/** Picks which of two opposite buttons, such as Stop and Start, to show. A mixed selection gets both. */
function either(usual: RequestKind, opposite: RequestKind, targets: Target[]): RequestKind[] {
  const usable = [usual, opposite].filter((kind) => eligible(kind, targets).length > 0);
  return usable.length > 0 ? usable : [usual];
}

async function diagnose(vastId: number): Promise<void> {
  const { finding, summary } = await api.instance.diagnose.mutate({ vast_id: vastId });
  toast(`Instance ${vastId}: ${LOOKS.finding[finding].word.toLowerCase()}`, { description: summary });
}

/** The buttons for several instances. Each acts only on those that it applies to. */
export function FleetActions({ targets }: { targets: Target[] }): ReactNode {
  const readOnly = useReadOnlyReason();
  const open = useDialog();
  const diagnosis = useMutation({ mutationFn: (vastIds: number[]) => Promise.all(vastIds.map(diagnose)) });

  function disabledReason(kind: RequestKind | "diagnose"): string | null {
    if (readOnly || eligible(kind, targets).length > 0) return readOnly;
    return targets[0] ? whyNot(kind, targets[0]) : "Select an instance first.";
  }

  const kinds = [
    ...either("drain", "undrain", targets),
    ...either("stop", "start", targets),
    "reboot",
    "destroy",
  ] as const;
  return (
    <>
      <Button
        size="sm"
        icon={Stethoscope}
        busy={diagnosis.isPending}
        disabledReason={disabledReason("diagnose")}
        onClick={() => diagnosis.mutate(eligible("diagnose", targets))}
      >
        Diagnose
      </Button>
      {kinds.map((kind) => (
        <Button
          key={kind}
          size="sm"
          variant={kind === "destroy" ? "danger" : "secondary"}
          icon={REQUESTS[kind].icon}
          disabledReason={disabledReason(kind)}
          onClick={() =>
            open((close) => (
              <RequestDialog request={{ kind, vastIds: eligible(kind, targets) }} onClose={close} />
            ))
          }
        >
          {REQUESTS[kind].verb}
        </Button>
      ))}
    </>
  );
}
