"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Ban } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Named } from "@/components/fleet/cells";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Empty, Loaded } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { BanView } from "@/server/reports/hosts";
import { BanButton } from "./ban-button";

function LiftButton({ hostId }: { hostId: number }): ReactNode {
  const lift = useMutation(trpc.offers.liftBan.mutationOptions());
  return (
    <Button
      size="sm"
      busy={lift.isPending}
      disabledReason={useReadOnlyReason()}
      onClick={() => lift.mutate({ host_id: hostId })}
    >
      Lift
    </Button>
  );
}

const COLUMNS: Column<BanView>[] = [
  {
    header: "Host",
    className: "wrap-anywhere",
    cell: (row) => <Named name={row.host_id} detail={row.reason} />,
    sortBy: (row) => row.host_id,
  },
  { header: "By", from: "sm", cell: (row) => row.actor, narrow: (row) => `By ${row.actor}` },
  {
    header: "Ends",
    cell: (row) => <Time at={row.expires_at} />,
    sortBy: (row) => Date.parse(row.expires_at),
  },
  { header: "Actions", hideHeader: true, numeric: true, cell: (row) => <LiftButton hostId={row.host_id} /> },
];

export function Bans(): ReactNode {
  const query = useQuery(trpc.offers.bans.queryOptions());
  return (
    <Card flush title="Bans" actions={<BanButton />}>
      <Loaded query={query}>
        {({ bans }) => (
          <Table
            label="Bans"
            rows={bans}
            columns={COLUMNS}
            rowId={(row) => row.host_id}
            sortParam="sort-bans"
            empty={
              <Empty icon={Ban} title="No host is banned">
                A host that fails is banned for a while by itself.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
