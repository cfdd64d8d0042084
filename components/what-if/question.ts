"use client";

import {
  type inferParserType,
  parseAsBoolean,
  parseAsFloat,
  parseAsInteger,
  parseAsStringLiteral,
} from "nuqs";
import type { RouterOutputs } from "@/server/api/root";

export type Basis = RouterOutputs["whatIf"]["basis"];

export const RENTAL_TYPES = ["on_demand", "bid", "cheapest"] as const;

/** The question lives in the URL, so that an answer can be shared. A change left empty is no change. */
export const QUESTION = {
  source: parseAsStringLiteral(["recorded", "queue_history"]).withDefault("recorded"),
  days: parseAsInteger.withDefault(14),
  notice: parseAsBoolean.withDefault(false),
  wait_target_minutes: parseAsFloat,
  min_instances: parseAsInteger,
  max_instances: parseAsInteger,
  max_dollars_per_hour: parseAsFloat,
  max_idle_minutes: parseAsFloat,
  demand_percent: parseAsFloat,
  outbid_hours: parseAsFloat,
  rental_type: parseAsStringLiteral(RENTAL_TYPES),
};

export type Question = inferParserType<typeof QUESTION>;

interface Change {
  key: keyof Basis["current"];
  label: string;
  min: number;
  max?: number;
  whole?: boolean;
}

export const CHANGES: Change[] = [
  { key: "wait_target_minutes", label: "Wait target (min)", min: 1, max: 10_080 },
  { key: "min_instances", label: "Fewest machines", min: 0, max: 1_000, whole: true },
  { key: "max_instances", label: "Most machines", min: 1, max: 1_000, whole: true },
  { key: "max_dollars_per_hour", label: "Cap ($ an hour)", min: 0.01 },
  { key: "max_idle_minutes", label: "Longest idle (min)", min: 0 },
  { key: "demand_percent", label: "Demand (%)", min: 1, max: 10_000 },
  { key: "outbid_hours", label: "Outbid once in (hours)", min: 0.01, max: 10_000 },
];
