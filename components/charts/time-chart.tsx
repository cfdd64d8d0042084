"use client";

import type { ReactNode } from "react";
import {
  Area,
  AreaChart,
  CartesianGrid,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import { exactTime } from "@/components/ui/time-words";
import { chartColour, type Tone } from "@/components/ui/tone";
import { AXIS, Frame, MARGIN, plainNumber, Readout, type Series } from "./parts";
import { timeTicks } from "./time-ticks";

export interface Band {
  label: string;
  tone: Tone;
  periods: { from: string; to: string }[];
}

interface TimeChartProps<T> {
  label: string;
  /** Oldest first. A null value leaves a gap. */
  points: T[];
  series: (Series<T> & { filled?: boolean })[];
  bands?: Band[];
  /** A level to compare with, such as a target or a cap. */
  limit?: { label: string; value: number };
  format?: (value: number) => string;
  height?: number;
}

export function TimeChart<T extends { at: string }>(props: TimeChartProps<T>): ReactNode {
  const { label, series, limit, format = plainNumber, height = 220 } = props;
  const data = props.points.map((point) => ({ ...point, ms: Date.parse(point.at) }));
  const bands = (props.bands ?? []).filter((band) => band.periods.length > 0);
  const { ticks, name } = timeTicks(data[0]?.ms ?? 0, data.at(-1)?.ms ?? 0);
  return (
    <Frame label={label} legend={[...series, ...bands.map((band) => ({ ...band, band: true }))]}>
      <AreaChart responsive width="100%" height={height} data={data} margin={MARGIN} aria-label={label}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="ms"
          type="number"
          domain={["dataMin", "dataMax"]}
          ticks={ticks}
          tickFormatter={name}
          minTickGap={24}
        />
        <YAxis {...AXIS} width={48} allowDecimals={format !== plainNumber} tickFormatter={(v) => format(v)} />
        {bands.flatMap(({ tone, periods }) =>
          periods.map(({ from, to }) => (
            <ReferenceArea
              key={`${tone}${from}`}
              x1={Date.parse(from)}
              x2={Date.parse(to)}
              fill={chartColour(tone)}
              fillOpacity={0.14}
              ifOverflow="hidden"
            />
          )),
        )}
        {limit && (
          <ReferenceLine
            y={limit.value}
            stroke="var(--subtle)"
            strokeDasharray="4 4"
            ifOverflow="extendDomain"
            label={{ value: limit.label, position: "insideTopRight", ...AXIS.tick }}
          />
        )}
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--line-strong)" }}
          content={({ label: ms }) => {
            const row = data.find((point) => point.ms === ms);
            return (
              row && <Readout<T> heading={exactTime(row.ms)} row={row} series={series} format={format} />
            );
          }}
        />
        {series.map(({ key, tone, filled }) => (
          <Area
            key={key}
            dataKey={key as string}
            type="linear"
            stroke={chartColour(tone)}
            strokeWidth={2}
            strokeLinejoin="round"
            fill={chartColour(tone)}
            fillOpacity={filled ? 0.12 : 0}
            activeDot={{ r: 3, strokeWidth: 0 }}
            isAnimationActive={false}
          />
        ))}
      </AreaChart>
    </Frame>
  );
}
