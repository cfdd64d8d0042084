"use client";

import { Play } from "lucide-react";
import type { FormEvent, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Checkbox, Field, Input, Select } from "@/components/ui/form";
import { counted } from "@/server/core/format";
import { type Basis, CHANGES, type Question, RENTAL_TYPES } from "./question";

const PERIOD_DAYS = [1, 7, 14, 35];
const RENTAL_WORDS = { on_demand: "On demand", bid: "Bid", cheapest: "Cheapest" };

interface QuestionFormProps {
  basis: Basis;
  question: Question;
  busy: boolean;
  onAsk: (question: Partial<Question>) => void;
}

export function QuestionForm({ basis, question, busy, onAsk }: QuestionFormProps): ReactNode {
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    onAsk({
      source: form.get("source") === "queue_history" ? "queue_history" : "recorded",
      days: Number(form.get("days")),
      notice: form.has("notice"),
      rental_type: RENTAL_TYPES.find((type) => type === form.get("rental_type")) ?? null,
      ...Object.fromEntries(CHANGES.map(({ key }) => [key, form.get(key) ? Number(form.get(key)) : null])),
    });
  }

  return (
    <Card
      title="Changes to try"
      description="An empty field keeps its current value. Nothing here changes your settings."
    >
      <form onSubmit={submit} className="flex flex-col gap-4">
        <div className="grid grid-cols-2 gap-3 md:grid-cols-4">
          {CHANGES.map(({ key, label, min, max, whole }) => (
            <Field key={key} label={label} help={`Now ${basis.current[key] ?? "left to the planner"}`}>
              {(control) => (
                <Input
                  {...control}
                  name={key}
                  type="number"
                  min={min}
                  max={max}
                  step={whole ? 1 : "any"}
                  defaultValue={question[key] ?? ""}
                />
              )}
            </Field>
          ))}
          <Field label="Rental type" help={`Now ${RENTAL_WORDS[basis.current.rental_type].toLowerCase()}`}>
            {(control) => (
              <Select {...control} name="rental_type" defaultValue={question.rental_type ?? ""}>
                <option value="">No change</option>
                {RENTAL_TYPES.map((type) => (
                  <option key={type} value={type}>
                    {RENTAL_WORDS[type]}
                  </option>
                ))}
              </Select>
            )}
          </Field>
        </div>
        <div className="flex flex-wrap items-center gap-3 border-t pt-4">
          <Select name="source" aria-label="Demand to replay" defaultValue={question.source}>
            <option value="recorded">Demand recorded here</option>
            {basis.has_queue_history && <option value="queue_history">The queue's own history</option>}
          </Select>
          <Select name="days" aria-label="Period" defaultValue={question.days}>
            {[...new Set([...PERIOD_DAYS, question.days])].map((days) => (
              <option key={days} value={days}>
                Last {days === 1 ? "day" : counted(days, "day")}
              </option>
            ))}
          </Select>
          <Checkbox name="notice" label="Jobs are known 76 minutes ahead" defaultChecked={question.notice} />
          <Button type="submit" variant="primary" icon={Play} busy={busy} className="ml-auto">
            Replay
          </Button>
        </div>
      </form>
    </Card>
  );
}
