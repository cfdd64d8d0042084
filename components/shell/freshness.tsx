import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import type { Banner } from "@/server/api/banner";

function freshness(lost: boolean, banner: Banner | undefined): "offline" | "connecting" | "stale" | "live" {
  if (lost) return "offline";
  if (!banner) return "connecting";
  return banner.stale.length > 0 ? "stale" : "live";
}

export function Freshness({ lost, banner }: { lost: boolean; banner: Banner | undefined }): ReactNode {
  return (
    <span role="status" aria-label="Data" className="flex">
      <Status of="data" is={freshness(lost, banner)} />
    </span>
  );
}
