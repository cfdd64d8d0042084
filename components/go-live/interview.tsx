"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { type FormEvent, type ReactNode, useState } from "react";
import { toast } from "sonner";
import { describeFailure } from "@/components/client/errors";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { faultsByKey } from "@/components/settings/text";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Field, FieldError, Input, Select } from "@/components/ui/form";
import { Money } from "@/components/ui/money";
import type { RouterOutputs } from "@/server/api/root";
import { CheckRow } from "./checks";

type Outputs = RouterOutputs["interview"];

/** Asks a new installation what `fleetwarden init` asks. It goes away once an image is set. */
export function Interview(): ReactNode {
  const { data: queues } = useQuery(trpc.interview.queues.queryOptions());
  const [kind, setKind] = useState<string>();
  const [answers, setAnswers] = useState<Record<string, string>>({});
  const readOnlyReason = useReadOnlyReason();
  const test = useMutation(trpc.interview.test.mutationOptions({ meta: { quiet: true } }));
  const save = useMutation(
    trpc.interview.save.mutationOptions({ onSuccess: () => toast.success("Saved. Run the checks next.") }),
  );
  const queue = queues?.find((each) => each.kind === kind) ?? queues?.[0];
  if (!queues || !queue) return null;

  const input = { kind: queue.kind, answers };
  const isTested = test.isSuccess && JSON.stringify(test.variables) === JSON.stringify(input);
  const failure = test.error ? describeFailure(test.error) : "";
  const faults = faultsByKey(
    failure,
    queue.questions.map(({ key }) => key),
  );
  const address = queue.has_address ? (
    <>
      Its address is read from <Code>{queue.variable}</Code>.
    </>
  ) : (
    <>
      Put <Code>{`${queue.variable}=${queue.example}`}</Code> in <Code>.env</Code>, and restart.
    </>
  );

  function submit(event: FormEvent): void {
    event.preventDefault();
    test.mutate(input);
  }

  return (
    <Card
      flush
      title="Describe your work"
      description={
        <>
          The answers become settings. <Code>fleetwarden init</Code> asks the same.
        </>
      }
    >
      <form onSubmit={submit} className="grid grid-cols-1 gap-4 p-4 sm:grid-cols-2 xl:grid-cols-4">
        <Field label="Where do the jobs wait?" help={address}>
          {(control) => (
            <Select {...control} value={queue.kind} onChange={(event) => setKind(event.target.value)}>
              {queues.map(({ kind, title }) => (
                <option key={kind} value={kind}>
                  {title}
                </option>
              ))}
            </Select>
          )}
        </Field>
        {queue.questions.map(({ key, label, help, suggested }) => (
          <Field key={key} label={label} help={help} error={faults[key]}>
            {(control) => (
              <Input
                {...control}
                required={suggested === null}
                spellCheck={false}
                autoCapitalize="none"
                value={answers[key] ?? suggested ?? ""}
                onChange={(event) => setAnswers({ ...answers, [key]: event.target.value })}
              />
            )}
          </Field>
        ))}
        <div className="col-span-full flex flex-wrap items-center gap-2">
          <Button
            type="submit"
            variant={isTested ? "secondary" : "primary"}
            busy={test.isPending}
            disabledReason={readOnlyReason}
          >
            Test the answers
          </Button>
          <Button
            variant={isTested ? "primary" : "secondary"}
            busy={save.isPending}
            disabledReason={readOnlyReason ?? (!isTested && "Test the answers first.")}
            onClick={() => save.mutate(input)}
          >
            Save
          </Button>
          {failure && Object.keys(faults).length === 0 && <FieldError>{failure}</FieldError>}
        </div>
      </form>
      {isTested && <Results {...test.data} />}
    </Card>
  );
}

function Results({ checks, offers }: Outputs["test"]): ReactNode {
  return (
    <div className="grid grid-cols-1 items-start border-t xl:grid-cols-2">
      <ul aria-label="Results" className="divide-y">
        {checks.map((check) => (
          <CheckRow key={check.id} check={check} />
        ))}
      </ul>
      {offers.length > 0 && (
        <div className="px-4 py-3 xl:pl-8">
          <h3 className="font-medium">The cheapest offers</h3>
          <ul aria-label="The cheapest offers" className="mt-2 space-y-2 text-[13px]">
            {offers.map(({ id, gpuName, location, dollarsPerHour }) => (
              <li key={id} className="flex gap-3">
                <span className="truncate">{gpuName}</span>
                <span className="min-w-0 flex-1 truncate text-subtle">{location}</span>
                <span className="shrink-0">
                  <Money amount={dollarsPerHour} /> an hour
                </span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}
