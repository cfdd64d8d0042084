"use client";

import type { ReactNode } from "react";
import { Bar, BarChart as Bars, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { chartColour } from "@/components/ui/tone";
import { AXIS, Frame, MARGIN, Readout, type Series } from "./parts";
import { FORMATS, type Unit, valueAxis } from "./value-axis";

interface BarChartProps<T> {
  label: string;
  rows: T[];
  /** The words under a row's bar; unique among the rows. */
  name: (row: T) => string;
  /** Stacked, the first at the bottom. */
  series: Series<T>[];
  unit?: Unit;
  height?: number;
}

export function BarChart<T extends object>(props: BarChartProps<T>): ReactNode {
  const { label, rows, name, series, unit = "count", height = 220 } = props;
  const totals = rows.map((row) => series.reduce((sum, { key }) => sum + Number(row[key]), 0));
  return (
    <Frame label={label} legend={series}>
      <Bars responsive width="100%" height={height} data={rows} margin={MARGIN} aria-label={label}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis {...AXIS} dataKey={name} minTickGap={12} interval="equidistantPreserveStart" />
        <YAxis {...AXIS} width={60} {...valueAxis(unit, totals)} />
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: "var(--muted)" }}
          content={({ label: heading }) => (
            <Readout
              heading={String(heading)}
              row={rows.find((row) => name(row) === heading)}
              series={series}
              format={FORMATS[unit]}
            />
          )}
        />
        {series.map(({ key, tone }) => (
          <Bar
            key={key}
            dataKey={key as string}
            stackId="all"
            fill={chartColour(tone)}
            maxBarSize={44}
            isAnimationActive={false}
          />
        ))}
      </Bars>
    </Frame>
  );
}
