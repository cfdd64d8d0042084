"use client";

import { useQuery } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { CodeBlock, Disclosure } from "@/components/ui/code";
import { PaneSection, SidePane } from "@/components/ui/side-pane";
import { Empty, Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { counted } from "@/server/core/format";
import type { FindingView, InstanceReport } from "@/server/reports/instance";

export function Findings({
  report: { instance, findings, diagnosing },
}: {
  report: InstanceReport;
}): ReactNode {
  const [openId, setOpenId] = useQueryState("diagnosis", parseAsInteger);
  const [latest, ...earlier] = findings;
  const actions = (
    <>
      {diagnosing && <span className="text-[13px] text-subtle">Looking now…</span>}
      {latest && (
        <Button size="sm" onClick={() => setOpenId(latest.id)}>
          All the evidence
        </Button>
      )}
    </>
  );
  return (
    <Card title="Diagnosis" actions={actions}>
      {latest && !instance.diagnosis && (
        <p className="mb-3 text-[13px] text-subtle">Out of date: it has restarted or become ready since.</p>
      )}
      {latest ? (
        <Finding finding={latest} />
      ) : (
        <Empty title="Not diagnosed yet" icon={Stethoscope}>
          Fleetwarden looks when a stage is late or a worker falls silent, and whenever you or the agent ask.
        </Empty>
      )}
      {earlier.length > 0 && <Earlier findings={earlier} onOpen={setOpenId} />}
      {openId !== null && (
        <EvidencePane id={openId} vastId={instance.vast_id ?? 0} onClose={() => setOpenId(null)} />
      )}
    </Card>
  );
}

function Finding({ finding }: { finding: FindingView }): ReactNode {
  const trouble = finding.finding === "failed" || finding.finding === "degraded";
  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-2">
        <Status of="finding" is={finding.finding} />
        {trouble && finding.shared && <Badge>May lie outside the host</Badge>}
        {trouble && finding.reboot_helps && <Badge>A reboot may help</Badge>}
        <span className="text-[13px] text-subtle">
          <Time at={finding.at} />, for the {finding.requested_by}
        </span>
      </div>
      <p className="font-medium">{finding.summary}</p>
      {finding.lines.length > 0 && <CodeBlock>{finding.lines.join("\n")}</CodeBlock>}
      {finding.explanation && <Remark label="The model's reading">{finding.explanation}</Remark>}
      {finding.ssh_error && <Remark label="Without SSH">{finding.ssh_error}</Remark>}
    </div>
  );
}

function Remark({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <p className="wrap-anywhere text-[13px]">
      <span className="text-subtle">{label}:</span> {children}
    </p>
  );
}

function Earlier({ findings, onOpen }: { findings: FindingView[]; onOpen: (id: number) => void }): ReactNode {
  return (
    <div className="mt-4 border-t pt-3">
      <Disclosure summary={counted(findings.length, "earlier finding")}>
        <ul>
          {findings.map(({ id, finding, summary, at }) => (
            <li key={id}>
              <button
                type="button"
                onClick={() => onOpen(id)}
                className="flex w-full items-center gap-3 rounded-md px-2 py-1.5 text-left text-[13px] hover:bg-muted"
              >
                <Status of="finding" is={finding} />
                <span className="min-w-0 flex-1 truncate">{summary}</span>
                <span className="text-subtle">
                  <Time at={at} />
                </span>
              </button>
            </li>
          ))}
        </ul>
      </Disclosure>
    </div>
  );
}

function EvidencePane({
  id,
  vastId,
  onClose,
}: {
  id: number;
  vastId: number;
  onClose: () => void;
}): ReactNode {
  const query = useQuery(
    trpc.instance.diagnosis.queryOptions({ id, vast_id: vastId }, { meta: { live: false } }),
  );
  return (
    <SidePane title="Evidence" description={query.data?.reason} onClose={onClose}>
      <Loaded query={query}>
        {({ evidence, ...finding }) => (
          <>
            <Finding finding={finding} />
            {evidence?.sections.map(({ source, text }) => (
              <PaneSection key={source} title={source}>
                <CodeBlock>{text}</CodeBlock>
              </PaneSection>
            )) ?? <p className="text-subtle">The rest of the evidence has expired.</p>}
          </>
        )}
      </Loaded>
    </SidePane>
  );
}
