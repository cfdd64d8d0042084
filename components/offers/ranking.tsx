"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { RotateCw, Store } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import { type ReactNode, useEffect, useRef } from "react";
import { useReadOnlyReason, useSession } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { PerJob, useWorkload } from "@/components/client/workload";
import { Named, rented } from "@/components/fleet/cells";
import { usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Money, Quantity } from "@/components/ui/money";
import { Notice } from "@/components/ui/notice";
import { Empty, Loaded } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { OffersReport } from "@/server/reports/offers";
import { FilterEffect } from "./filter-effect";
import { type Offer, OfferPane } from "./offer-pane";

const OLD_SEARCH_MS = 10 * 60_000;

const COLUMNS: Column<Offer>[] = [
  {
    header: "Offer",
    sortBy: (row) => row.rank,
    cell: (row) => (
      <span className="flex items-center gap-3">
        <span className="min-w-5 whitespace-nowrap text-right text-subtle">{row.rank}</span>
        <span>
          <Named
            name={rented(row)}
            detail={[`Host ${row.host_id}`, row.location].filter(Boolean).join(" · ")}
          />
        </span>
      </span>
    ),
  },
  {
    header: "Reliability",
    numeric: true,
    from: "md",
    cell: (row) => <Quantity value={row.reliability && row.reliability * 100} digits={1} unit="%" />,
    sortBy: (row) => row.reliability,
  },
  {
    header: "Rate",
    numeric: true,
    from: "sm",
    cell: (row) => <Quantity value={row.jobs_per_hour} unit="jobs/h" />,
    sortBy: (row) => row.jobs_per_hour,
  },
  {
    header: "Price",
    numeric: true,
    cell: (row) => <Money amount={row.dollars_per_hour} per="h" />,
    sortBy: (row) => row.dollars_per_hour,
  },
  {
    header: "Per job",
    label: <PerJob expected />,
    numeric: true,
    className: "font-medium",
    cell: (row) => <Money amount={row.dollars_per_job} />,
    sortBy: (row) => row.dollars_per_job,
  },
];

export function Ranking(): ReactNode {
  const query = useQuery(trpc.offers.list.queryOptions({ pool: usePool() }));
  return <Loaded query={query}>{(report) => <Results report={report} />}</Loaded>;
}

function isOld({ searched_at, survey }: OffersReport): boolean {
  return survey === null || searched_at === null || Date.now() - Date.parse(searched_at) > OLD_SEARCH_MS;
}

function Results({ report }: { report: OffersReport }): ReactNode {
  const [openId, setOpenId] = useQueryState("offer", parseAsInteger);
  const open = report.offers.find((offer) => offer.id === openId);
  const pool = usePool();
  const search = useMutation(trpc.offers.search.mutationOptions());

  // If the latest search is old when the page opens, search again, once for each visit.
  const unasked = useRef(isOld(report));
  const isOperator = useSession()?.role === "operator";
  useEffect(() => {
    if (!isOperator || !unasked.current) return;
    unasked.current = false;
    search.mutate({ pool });
  }, [isOperator, search.mutate, pool]);

  const searchButton = (
    <Button
      size="sm"
      icon={RotateCw}
      busy={search.isPending}
      disabledReason={useReadOnlyReason()}
      onClick={() => search.mutate({ pool })}
    >
      Search again
    </Button>
  );
  return (
    <>
      {report.error && <SearchFailure report={report} />}
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-3">
        <Card
          flush
          title="Ranking"
          className="xl:col-span-2"
          description={<About report={report} />}
          actions={searchButton}
        >
          <Table
            label="Offers"
            rows={report.offers}
            columns={COLUMNS}
            rowId={(row) => row.id}
            onOpen={(row) => setOpenId(row.id)}
            empty={
              <Empty icon={Store} title={search.isPending ? "Searching vast.ai…" : "No offer to show"} />
            }
          />
        </Card>
        <FilterEffect report={report} />
      </div>
      {open && <OfferPane offer={open} imageSet={report.worker_image_set} onClose={() => setOpenId(null)} />}
    </>
  );
}

function About({ report }: { report: OffersReport }): ReactNode {
  return (
    <>
      By expected cost per {useWorkload().job}
      {report.searched_at && (
        <>
          , as searched <Time at={report.searched_at} />
        </>
      )}
      . Open one for the sum, or to rent it.
    </>
  );
}

function SearchFailure({ report }: { report: OffersReport }): ReactNode {
  const paused = report.paused_until !== null && Date.parse(report.paused_until) > Date.now();
  return (
    <Notice tone="warn" title={paused ? "Searches are paused." : "The latest search failed."}>
      {report.error}{" "}
      {paused && (
        <>
          They resume <Time at={report.paused_until} />.
        </>
      )}
    </Notice>
  );
}
