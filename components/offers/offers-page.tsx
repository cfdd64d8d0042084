"use client";

import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { PoolPicker } from "@/components/pools/pool-picker";
import { usePool } from "@/components/pools/use-pool";
import { Page } from "@/components/ui/page";
import { Segmented } from "@/components/ui/segmented";
import { Bans } from "./bans";
import { Hosts } from "./hosts";
import { Ranking } from "./ranking";

const VIEWS = [
  { value: "offers", label: "Offers" },
  { value: "hosts", label: "Hosts and bans" },
] as const;

export function OffersPage(): ReactNode {
  const [view, setView] = useQueryState(
    "view",
    parseAsStringLiteral(["offers", "hosts"]).withDefault("offers"),
  );
  const pool = usePool();
  return (
    <Page
      title="Offers and hosts"
      description="What could be rented, and how hosts have done before."
      actions={
        <>
          {view === "offers" && <PoolPicker one />}
          <Segmented label="View" value={view} options={VIEWS} onChange={setView} />
        </>
      }
    >
      {view === "offers" ? (
        <Ranking key={pool} />
      ) : (
        <>
          <Bans />
          <Hosts />
        </>
      )}
    </Page>
  );
}
