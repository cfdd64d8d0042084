"use client";

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { PerJob } from "@/components/client/workload";
import { rented } from "@/components/fleet/cells";
import { usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { Money, Quantity } from "@/components/ui/money";
import { PaneSection, SidePane } from "@/components/ui/side-pane";
import { dollars } from "@/server/core/format";
import type { OffersReport } from "@/server/reports/offers";
import { BanButton } from "./ban-button";

export type Offer = OffersReport["offers"][number];

interface OfferPaneProps {
  offer: Offer;
  imageSet: boolean;
  onClose: () => void;
}

export function OfferPane({ offer, imageSet, onClose }: OfferPaneProps): ReactNode {
  return (
    <SidePane
      title={`${rented(offer)} on host ${offer.host_id}`}
      description={`Offer ${offer.id}, ranked ${offer.rank}`}
      onClose={onClose}
      footer={
        <>
          <RentButton offer={offer} imageSet={imageSet} onClose={onClose} />
          <BanButton hostId={offer.host_id} />
        </>
      }
    >
      <PaneSection title="Why it ranks here">{offer.reason}</PaneSection>
      <PaneSection title="Cost">
        <Facts>
          <Fact label={<PerJob expected />}>
            <Money amount={offer.dollars_per_job} />
          </Fact>
          <Fact label="Price, with disk">
            <Money amount={offer.dollars_per_hour} per="h" />
          </Fact>
          <Fact label="Downloads, once">
            <Money amount={offer.download_dollars} />
          </Fact>
        </Facts>
      </PaneSection>
      <PaneSection title="Host">
        <Facts>
          <Fact label="RAM">
            <Quantity value={offer.ram_gb} unit="GB" />
          </Fact>
          <Fact label="CPU">
            <Quantity value={offer.cpu_cores} unit="cores" />
          </Fact>
          <Fact label="Network">
            <Quantity value={offer.download_mbit_per_second} unit="Mbit/s" />
          </Fact>
          <Fact label="Reliability">
            <Quantity value={offer.reliability && offer.reliability * 100} digits={1} unit="%" />
          </Fact>
          <Fact label="Location">{offer.location}</Fact>
        </Facts>
      </PaneSection>
    </SidePane>
  );
}

function RentButton({ offer, imageSet, onClose }: OfferPaneProps): ReactNode {
  // Keep the offer as the operator saw it, so that a newer search cannot raise the price they agree to.
  const [terms, setTerms] = useState<Offer | null>(null);
  const pool = usePool();
  const rent = useMutation(
    trpc.offers.rent.mutationOptions({
      onSuccess({ message }) {
        toast.success(message);
        onClose();
      },
    }),
  );
  const obstacle = useReadOnlyReason() ?? (!imageSet && "Set worker_image first.");
  return (
    <>
      <Button size="sm" variant="primary" disabledReason={obstacle} onClick={() => setTerms(offer)}>
        Rent
      </Button>
      {terms && (
        <ConfirmDialog
          title={`Rent offer ${terms.id}?`}
          description={`${rented(terms)} for ${dollars(terms.dollars_per_hour)} an hour, and ${dollars(terms.download_dollars)} of downloads. The planner leaves it alone until 30 minutes after it is ready.`}
          confirmLabel="Rent"
          busy={rent.isPending}
          onConfirm={() =>
            rent.mutate({ pool, offer_id: terms.id, max_dollars_per_hour: terms.dollars_per_hour })
          }
          onClose={() => setTerms(null)}
        />
      )}
    </>
  );
}
