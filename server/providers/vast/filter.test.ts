import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Problem } from "@/server/core/errors";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { parseOfferFilter } from "./filter";
import { FILTER_FIELDS } from "./filter-fields";
import { satisfies } from "./filter-match";

const written = (filter: string) =>
  parseOfferFilter(filter)
    .filter((clause) => !clause.implied)
    .map(({ field, operator, values }) => [field, operator, ...values]);

const accepts = (filter: string, row: Record<string, unknown>) =>
  parseOfferFilter(filter).every((clause) => satisfies(row, clause));

describe("reading an offer filter", () => {
  it("turns the CLI's names and units into the API's", () => {
    expect(written(DEFAULT_SETTINGS.offer_filter)).toEqual([
      ["gpu_ram", "gt", 12_500],
      ["cpu_ram", "gte", 240_000],
      ["cpu_cores", "gt", 25],
      ["disk_space", "gte", 250],
      ["inet_down", "gt", 100],
      ["cuda_max_good", "gte", 13],
      ["dph_total", "lte", 0.9],
    ]);
  });

  it.each([
    ["reliability > 0.98", ["reliability", "gt", 0.98]],
    ["num_gpus gte 2", ["num_gpus", "gte", 2]],
    ["num_gpus==1", ["num_gpus", "eq", 1]],
    ["gpu_name=RTX_3090", ["gpu_name", "eq", "RTX 3090"]],
    ['gpu_name="RTX 3090"', ["gpu_name", "eq", "RTX 3090"]],
    ['gpu_name in ["RTX 4090", "RTX 3090"]', ["gpu_name", "in", "RTX 4090", "RTX 3090"]],
    ["geolocation notin [CN,VN]", ["geolocation", "notin", "CN", "VN"]],
    ["geolocation not in ['XV','XZ']", ["geolocation", "notin", "XV", "XZ"]],
    ["datacenter=True", ["datacenter", "eq", true]],
    ["duration>2", ["duration", "gt", 172_800]],
    ["gpu_ram>=16.1", ["gpu_ram", "gte", 16_100]],
    ["driver_version >= 535.86.05", ["driver_version", "gte", 535_086_005]],
    ["cluster_id=None", ["cluster_id", "eq", null]],
  ])("reads %s", (filter, clause) => {
    expect(written(filter)).toEqual([clause]);
  });

  it.each([
    "'num_gpus=1 gpu_name=\"RTX 4090\"'",
    "\uFEFF num_gpus=1\r\n\tgpu_name=RTX_4090\r\n",
    "num_gpus=1 \\\n gpu_name=“RTX 4090”",
    "num_gpus\u00a0=\u00a01, gpu_name=RTX_4090",
  ])("reads %j as it was pasted", (filter) => {
    expect(written(filter)).toEqual(written("num_gpus=1 gpu_name=RTX_4090"));
  });

  it("applies the CLI's defaults until the filter names their fields", () => {
    const texts = (filter: string) => parseOfferFilter(filter).map((clause) => clause.text);
    expect(texts("")).toEqual(["verified=true", "external=false", "rentable=true"]);
    expect(texts("verified=any external=true")).toEqual(["rentable=true", "external=true"]);
  });

  it("keeps both ends of a range, and the last of two alike", () => {
    expect(written("dph<1 dph>0.1 dph<0.5")).toEqual([
      ["dph_total", "gt", 0.1],
      ["dph_total", "lt", 0.5],
    ]);
  });

  it.each([
    ["gpu_rom>1", '"gpu_rom" is not a field'],
    ["constructor=1", '"constructor" is not a field'],
    ["gpu_ram=>24", "unknown operator"],
    ["gpu_ram>24GB", "without a unit"],
    ["dph<0,9", "write decimals with a point"],
    ["dph<", "has no value"],
    ["gpu_name=RTX 4090", 'at "4090"'],
    ["geolocation in [US,CA", "does not close it"],
    ["verified=maybe", "true or false"],
    ["dph>any", "wildcard"],
    ["dph<1e999", "needs a number"],
    ["a".repeat(2_001), "longer than 2,000 characters"],
  ])("refuses a bad filter and says why (%#)", (filter, cause) => {
    expect(() => parseOfferFilter(filter)).toThrow(cause);
  });
});

describe("checking an offer against a filter", () => {
  it.each([
    ["gpu_ram>24", { gpu_ram: 24_564 }, { gpu_ram: 24_000 }],
    ["cpu_cores>25", { cpu_cores: 26 }, { cpu_cores: null }],
    ["geolocation in [us,CA]", { geolocation: "Texas, US" }, { geolocation: "Sweden, SE" }],
    ["geolocation!=CN", { geolocation: ", TW" }, { geolocation: null }],
    ["", { verification: "verified" }, { verification: "deverified" }],
    ["datacenter=true", { hosting_type: 1 }, { hosting_type: 0 }],
    ["datacenter=false", { hosting_type: null }, { hosting_type: 1 }],
    ["reliability>0.98", { reliability2: 0.99 }, { reliability2: 0.9 }],
    ["driver_version>=535.86.05", { driver_version: "550.54.14" }, { driver_vers: 535_054_003 }],
    ["ubuntu_version>=22.04", { os_version: "24.04" }, { os_version: "20.04" }],
    ["cluster_id=null", { cluster_id: null }, { cluster_id: 4 }],
  ])("tells offers apart by %j", (filter, good, bad) => {
    expect([accepts(filter, good), accepts(filter, bad)]).toEqual([true, false]);
  });
});

describe("fuzzing the filter", () => {
  const runs = { seed: 20_260_302, numRuns: 2_000 };
  const fragment = fc.oneof(
    fc.constantFrom(...FILTER_FIELDS.keys()),
    fc.constantFrom(
      ..."= < >= != [ ] , \" ' any null true 1 0.5 -3 1e9 . _ \\ \0".split(" "),
      " ",
      " in ",
      " not in ",
    ),
    fc.string({ unit: "binary", maxLength: 4 }),
  );

  it("gives clauses that read back the same, or a Problem, whatever the text", () => {
    let parsed = 0;
    const value = fc.oneof(fragment, fc.constantFrom("1", "0", "null", "[1, 0]", '"1"'), fc.constant("1"));
    const comparison = fc.tuple(
      fc.constantFrom(...FILTER_FIELDS.keys()),
      fc.constantFrom("=", ">", " in "),
      value,
    );
    const text = fc.array(
      fc.oneof(fragment, { weight: 4, arbitrary: comparison.map((parts) => `${parts.join("")} `) }),
      { maxLength: 6 },
    );
    const property = fc.property(text, (parts) => {
      try {
        const clauses = parseOfferFilter(parts.join("")).filter((clause) => !clause.implied);
        expect(written(clauses.map((clause) => clause.text).join(" "))).toEqual(written(parts.join("")));
        expect(JSON.parse(JSON.stringify(clauses))).toEqual(clauses);
        parsed += clauses.length;
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        expect(error.message).not.toMatch(/\p{Cc}/u);
      }
    });
    fc.assert(property, runs);
    expect(parsed).toBeGreaterThan(500);
  });

  it("compares gigabytes as arithmetic does", () => {
    const comparisons = { "<": [true, false, false], "<=": [true, true, false], "=": [false, true, false] };
    const property = fc.property(fc.integer({ min: 2, max: 999_999 }), (megabytes) => {
      for (const [symbol, expected] of Object.entries(comparisons)) {
        const filter = `cpu_ram ${symbol} ${megabytes / 1_000}`;
        expect([-1, 0, 1].map((step) => accepts(filter, { cpu_ram: megabytes + step }))).toEqual(expected);
      }
    });
    fc.assert(property, { ...runs, numRuns: 500 });
  });
});
