import type { ReactNode } from "react";
import { Card, CardLink } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code";
import { Meter } from "@/components/ui/meter";
import { PaneSection } from "@/components/ui/side-pane";
import { Time } from "@/components/ui/time";
import { counted } from "@/server/core/format";
import type { OffersReport } from "@/server/reports/offers";

type Removed = OffersReport["removed"];

function total(removed: Removed): number {
  return removed.reduce((sum, { offers }) => sum + offers, 0);
}

export function FilterEffect({ report: { filter, removed, survey } }: { report: OffersReport }): ReactNode {
  return (
    <Card
      title="What each filter removed"
      actions={<CardLink href="/settings?q=offer_filter">Edit</CardLink>}
    >
      <div className="space-y-5 text-[13px]">
        <CodeBlock>{filter || "No filter is set."}</CodeBlock>
        {survey && (
          <PaneSection title="In the whole market">
            <p className="mb-3 text-subtle">
              Of a sample of {counted(survey.passed + total(survey.removed), "offer")} taken{" "}
              <Time at={survey.at} />, {survey.passed} passed.
            </p>
            <Bars removed={survey.removed} />
          </PaneSection>
        )}
        <PaneSection title="In the latest search">
          {removed.length > 0 ? (
            <Bars removed={removed} />
          ) : (
            <p className="text-subtle">Nothing that vast.ai sent was dropped.</p>
          )}
        </PaneSection>
      </div>
    </Card>
  );
}

function Bars({ removed }: { removed: Removed }): ReactNode {
  return (
    <ul className="space-y-2.5">
      {removed.map(({ by, offers }) => (
        <li key={by}>
          <span className="mb-1 flex justify-between gap-3">
            <span className="wrap-anywhere font-mono text-xs">{by}</span>
            {offers}
          </span>
          <Meter label={`Share removed by ${by}`} value={offers} max={total(removed)} tone="neutral" />
        </li>
      ))}
    </ul>
  );
}
