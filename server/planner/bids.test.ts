import { expect, it } from "vitest";
import { offer, POLICY } from "@/test/planner";
import { bidFor, waysToRent } from "./bids";
import { rankOffers } from "./offers";

const listed = (id, floorDollarsPerHour) =>
  offer(id, { dollarsPerHour: 0.55, diskDollarsPerHour: 0.05, floorDollarsPerHour });
const past = (changes) => ({
  hostId: 9,
  dollarsPerHour: 0.22,
  hours: 1,
  endedHoursAgo: 0.1,
  outbid: false,
  ...changes,
});
const ranked = (offers, type, bids = [], urgent = false) =>
  rankOffers(waysToRent(offers, type, bids), { policy: POLICY, history: [], urgent }).map(({ offer }) => [
    offer.id,
    offer.bid?.dollarsPerHour ?? "on demand",
  ]);

it.each([
  [0.2, 0.22],
  [0.48, 0.49],
  [0.4995, null],
  [0.5, null],
  [0.7, null],
  [undefined, null],
])("bids between a floor of %s and the price on demand", (floor, bid) => {
  expect(bidFor(listed(1, floor))).toBe(bid);
});

it("under bid, rents on demand only what has no floor below its price, and that last", () => {
  const cheap = { ...listed(1, undefined), dollarsPerHour: 0.1 };
  expect(ranked([cheap, listed(2, 0.4)], "bid", [], true)).toEqual([
    [2, 0.44],
    [1, "on demand"],
  ]);
});

it("under cheapest, bids only where the saving pays for the measured losses", () => {
  const offers = [listed(1, 0.2), listed(2, 0.48)];
  expect(ranked(offers, "cheapest")).toEqual([
    [1, 0.22],
    [2, "on demand"],
  ]);
  const lostHourly = Array.from({ length: 50 }, () => past({ outbid: true }));
  expect(ranked(offers, "cheapest", lostHourly)).toEqual([
    [1, "on demand"],
    [2, "on demand"],
  ]);
});

it("under cheapest, takes on demand first for urgent work", () => {
  expect(ranked([listed(1, 0.2)], "cheapest", [], true)).toEqual([
    [1, "on demand"],
    [1, 0.22],
  ]);
});

it.each([
  ["repeats its bid when the floor echoes it", 0.22, {}, [[9, 0.22]]],
  ["still does so hours later", 0.22, { endedHoursAgo: 12 }, [[9, 0.22]]],
  ["bids less when the floor has fallen", 0.1, {}, [[9, 0.11]]],
  ["does not raise against a floor above its last bid", 0.23, {}, []],
  ["does not return at once to where it was outbid", 0.2, { outbid: true }, []],
  ["returns later", 0.3, { outbid: true, endedHoursAgo: 2 }, [[9, 0.33]]],
])("%s", (_, floor, last, expected) => {
  expect(ranked([listed(9, floor)], "bid", [past(last)])).toEqual(expected);
});
