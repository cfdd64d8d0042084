"use client";

import { useMutation } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import type { Banner } from "@/server/api/banner";
import { StopAllButton } from "./stop-all-button";

/** Shows the autonomy level and the agent's state, with the buttons to pause and to stop everything. */
export function ControlBar({ banner }: { banner: Banner }): ReactNode {
  const update = useMutation(trpc.settings.update.mutationOptions());
  return (
    <>
      <Link href="/settings" prefetch={false} title="Autonomy" className="flex rounded-md py-1">
        <Status of="autonomy" is={banner.autonomy} />
      </Link>
      <Link
        href="/agent"
        prefetch={false}
        title={banner.agent.message ?? undefined}
        className="flex rounded-md py-1 max-sm:hidden"
      >
        <Status of="agent" is={banner.agent.state} />
      </Link>
      <Button
        size="sm"
        className="ml-auto"
        variant={banner.paused ? "primary" : "secondary"}
        icon={banner.paused ? Play : Pause}
        busy={update.isPending}
        disabledReason={useReadOnlyReason()}
        onClick={() => update.mutate({ paused: !banner.paused })}
      >
        <span className="max-sm:sr-only">{banner.paused ? "Resume" : "Pause"}</span>
      </Button>
      <StopAllButton />
    </>
  );
}
