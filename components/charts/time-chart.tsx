"use client";

import { type ReactNode, useId } from "react";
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
import { AXIS, Frame, type LegendEntry, MARGIN, Readout, type Series } from "./parts";
import { timeTicks } from "./time-ticks";
import { FORMATS, type Unit, type ValueAxis, valueAxis } from "./value-axis";

export interface Band {
  label: string;
  tone: Tone;
  periods: { from: string; to: string }[];
}

interface Line<T> extends Series<T> {
  filled?: boolean;
  /** Draws the line dashed, so that another with the same values shows through. */
  dashed?: boolean;
  /** Uses a separate axis at the right, for counts too small to see beside the other lines. */
  right?: boolean;
}

interface TimeChartProps<T> {
  label: string;
  /** Oldest first. A null value leaves a gap. */
  points: T[];
  series: Line<T>[];
  bands?: Band[];
  /** A level to compare with, such as a target or a cap. */
  limit?: { label: string; value: number };
  unit?: Unit;
  height?: number;
}

const RIGHT = "right";

/** Leaves room above the lines for the bands' marks. */
const HEADROOM = { top: 10 };

export function TimeChart<T extends { at: string }>(props: TimeChartProps<T>): ReactNode {
  const { label, series, limit, unit = "count", height = 220 } = props;
  const data = props.points.map((point) => ({ ...point, ms: Date.parse(point.at) }));
  const bands = (props.bands ?? []).filter((band) => band.periods.length > 0);
  const { ticks, name } = timeTicks(data[0]?.ms ?? 0, data.at(-1)?.ms ?? 0);
  const scale = { ...AXIS, width: "auto", padding: HEADROOM } as const;
  const axisOf = (right: boolean): ValueAxis => {
    const lines = series.filter((line) => Boolean(line.right) === right);
    const values = props.points.flatMap((point) => lines.map(({ key }) => point[key]));
    return right ? valueAxis("count", values) : valueAxis(unit, [...values, limit?.value]);
  };
  return (
    <Frame label={label} legend={legendOf(series, bands)}>
      <AreaChart responsive width="100%" height={height} data={data} margin={MARGIN} aria-label={label}>
        <CartesianGrid vertical={false} syncWithTicks stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="ms"
          type="number"
          domain={["dataMin", "dataMax"]}
          ticks={ticks}
          tickFormatter={name}
          minTickGap={24}
          interval="equidistantPreserveStart"
        />
        <YAxis {...scale} {...axisOf(false)} />
        {series.some((line) => line.right) && (
          <YAxis {...scale} {...axisOf(true)} yAxisId={RIGHT} orientation="right" />
        )}
        {bands.map((band) => (
          <Periods key={band.label} band={band} />
        ))}
        {limit && (
          <ReferenceLine
            y={limit.value}
            stroke="var(--subtle)"
            strokeDasharray="4 4"
            label={{ value: limit.label, position: "insideBottomRight", ...AXIS.tick }}
          />
        )}
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--line-strong)" }}
          content={({ label: ms }) => {
            const row = data.find((point) => point.ms === ms);
            return (
              row && (
                <Readout<T> heading={exactTime(row.ms)} row={row} series={series} format={FORMATS[unit]} />
              )
            );
          }}
        />
        {series.map((line) => (
          <Trace key={line.key} line={line} />
        ))}
      </AreaChart>
    </Frame>
  );
}

function legendOf<T>(series: Line<T>[], bands: Band[]): LegendEntry[] {
  return [
    ...series.map(({ label, tone, right }) => ({ label: right ? `${label} (right)` : label, tone })),
    ...bands.map(({ label, tone }) => ({ label, tone, band: true })),
  ];
}

function Trace<T>({ line: { key, tone, filled, dashed, right } }: { line: Line<T> }): ReactNode {
  const fade = useId();
  return (
    <>
      <linearGradient id={fade} x2="0" y2="1">
        <stop stopColor={chartColour(tone)} stopOpacity={filled ? 0.3 : 0} />
        <stop offset="1" stopColor={chartColour(tone)} stopOpacity={0} />
      </linearGradient>
      <Area
        dataKey={key as string}
        yAxisId={right ? RIGHT : undefined}
        stroke={chartColour(tone)}
        strokeWidth={2}
        strokeDasharray={dashed ? "6 6" : undefined}
        strokeLinejoin="round"
        fill={`url(#${fade})`}
        activeDot={{ r: 3, strokeWidth: 0 }}
        isAnimationActive={false}
      />
    </>
  );
}

/** Shades each period and marks its top. The mark has a minimum width, so a short period stays visible. */
function Periods({ band: { tone, periods } }: { band: Band }): ReactNode {
  return periods.map(({ from, to }) => (
    <ReferenceArea
      key={from}
      x1={Date.parse(from)}
      x2={Date.parse(to)}
      ifOverflow="hidden"
      shape={({ x, y, width, height, clipPath }) => (
        <g fill={chartColour(tone)} clipPath={clipPath}>
          <rect x={x} y={y - HEADROOM.top} width={width} height={height + HEADROOM.top} opacity={0.09} />
          <rect x={x} y={y - HEADROOM.top} width={Math.max(width, 2)} height={3} />
        </g>
      )}
    />
  ));
}
