"use client";

import type { ReactNode } from "react";
import { Bar, BarChart as Bars, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { chartColour } from "@/components/ui/tone";
import { AXIS, Frame, MARGIN, plainNumber, Readout, type Series } from "./parts";

interface BarChartProps<T> {
  label: string;
  rows: T[];
  /** The words under a row's bar; unique among the rows. */
  name: (row: T) => string;
  /** Stacked, the first at the bottom. */
  series: Series<T>[];
  format?: (value: number) => string;
  height?: number;
}

export function BarChart<T extends object>(props: BarChartProps<T>): ReactNode {
  const { label, rows, name, series, format = plainNumber, height = 220 } = props;
  return (
    <Frame label={label} legend={series}>
      <Bars responsive width="100%" height={height} data={rows} margin={MARGIN} aria-label={label}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis {...AXIS} dataKey={name} minTickGap={12} interval="equidistantPreserveStart" />
        <YAxis {...AXIS} width={60} allowDecimals={format !== plainNumber} tickFormatter={(v) => format(v)} />
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: "var(--muted)" }}
          content={({ label: heading }) => (
            <Readout
              heading={String(heading)}
              row={rows.find((row) => name(row) === heading)}
              series={series}
              format={format}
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
