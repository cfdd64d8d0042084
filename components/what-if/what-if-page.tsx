"use client";

import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { PoolPicker } from "@/components/pools/pool-picker";
import { usePool } from "@/components/pools/use-pool";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import { Answer } from "./answer";
import { type Basis, QUESTION } from "./question";
import { QuestionForm } from "./question-form";

export function WhatIfPage(): ReactNode {
  const pool = usePool();
  const basis = useQuery(trpc.whatIf.basis.queryOptions({ pool }));
  return (
    <Page
      title="What if"
      actions={<PoolPicker one />}
      description="Replay your own demand through the planner, and see what other settings would have cost."
    >
      <Loaded query={basis}>{(data) => <Replay key={pool} basis={data} />}</Loaded>
    </Page>
  );
}

function Replay({ basis }: { basis: Basis }): ReactNode {
  const [question, setQuestion] = useQueryStates(QUESTION);
  const { source, days, notice, ...fields } = question;
  const changes = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const query = useQuery(
    trpc.whatIf.replay.queryOptions(
      { source, days, notice, changes, pool: usePool() },
      // A replay takes seconds of CPU, so it runs only on request and stops when the page is left.
      { meta: { live: false }, retry: false, refetchOnWindowFocus: false, trpc: { abortOnUnmount: true } },
    ),
  );

  function ask(next: Partial<typeof question>): void {
    const same = JSON.stringify({ ...question, ...next }) === JSON.stringify(question);
    void (same ? query.refetch() : setQuestion(next));
  }

  return (
    <>
      <QuestionForm basis={basis} question={question} busy={query.isFetching} onAsk={ask} />
      <Loaded query={query}>
        {(answer) =>
          answer ? (
            <Answer answer={answer} machine={basis.machine} />
          ) : (
            <Card title="Simulated results">
              <Empty title="No demand to replay" icon={History}>
                No job arrived in this period. Fleetwarden records arrivals as it runs.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </>
  );
}
