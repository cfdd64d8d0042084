import { randomNormal } from "d3-random";
import { floorShareAt } from "@/sim/world/floors";
import { Random } from "@/sim/world/random";
import { DOWNLOAD_GB, DUD_RATE, hasMarket, type Scenario } from "./scenario";

export interface Host {
  id: number;
  hardware: string;
  dollarsPerHour: number;
  diskDollarsPerHour: number;
  /** Its lowest bid, without the disk. Absent if it takes no bids. */
  floorDollarsPerHour?: number;
  downloadDollarsPerGb: number;
  /** Its speed, and whether it is a dud that never starts, are hidden from the policy until it has been rented. */
  jobsPerHour: number;
  dud: boolean;
}

export interface Market {
  allowsStopping: boolean;
  /** The cheapest hosts on offer, by price or by floor, apart from those that are `taken`. */
  cheapest(count: number, minute: number, taken: ReadonlySet<number>, byFloor: boolean): Host[];
  isOnOffer(host: Host, minute: number): boolean;
}

export function openMarket(scenario: Scenario, seed: number): Market {
  return hasMarket(scenario) ? variedMarket(seed, scenario.world === "bids") : uniformMarket(scenario, seed);
}

/** An endless line of hosts that look alike. */
function uniformMarket(
  { dollarsPerHour, downloadDollars, jobsPerHour, floorShare }: Scenario,
  seed: number,
): Market {
  const random = new Random(seed, "duds");
  let line: Host[] = [];
  let lastId = 0;
  return {
    allowsStopping: false,
    isOnOffer: () => true,
    cheapest(count, _minute, taken) {
      line = line.filter((host) => !taken.has(host.id));
      while (line.length < count) {
        line.push({
          id: ++lastId,
          hardware: "standard",
          dollarsPerHour,
          diskDollarsPerHour: 0,
          floorDollarsPerHour: floorShare && floorShare * dollarsPerHour,
          downloadDollarsPerGb: downloadDollars / DOWNLOAD_GB,
          jobsPerHour,
          dud: random.chance(DUD_RATE),
        });
      }
      return line.slice(0, count);
    },
  };
}

const HOSTS = 300;
const SPELL_MINUTES = { onOffer: 360, away: 240 };
const SPEED = { median: 55, sigma: 0.3, lowest: 24, highest: 95 };
/** How far each of eight equally common classes of hardware is from the median speed, in standard deviations. */
const CLASS_OFFSETS = [-1.7, -0.92, -0.5, -0.16, 0.16, 0.5, 0.92, 1.7];

function variedMarket(seed: number, takesBids: boolean): Market {
  const random = new Random(seed, "hosts");
  const hosts = Array.from({ length: HOSTS }, (_, index) => drawHost(index + 1, random));
  // Floors are drawn apart, so that on demand the bids world is the market world.
  const floors = new Random(seed, "floors");
  for (const host of takesBids ? hosts : [])
    host.floorDollarsPerHour = floorShareAt(floors.next()) * host.dollarsPerHour - host.diskDollarsPerHour;
  const spells = new Map(hosts.map((host) => [host, offerSpells(new Random(seed, `spells ${host.id}`))]));
  hosts.sort((a, b) => a.dollarsPerHour - b.dollarsPerHour);
  const floorOrder = hosts.toSorted((a, b) => (a.floorDollarsPerHour ?? 0) - (b.floorDollarsPerHour ?? 0));
  const isOnOffer = (host: Host, minute: number): boolean => spells.get(host)?.(minute) ?? false;
  return {
    allowsStopping: true,
    isOnOffer,
    cheapest(count, minute, taken, byFloor) {
      const found: Host[] = [];
      for (const host of byFloor ? floorOrder : hosts) {
        if (found.length === count) break;
        if (!taken.has(host.id) && isOnOffer(host, minute)) found.push(host);
      }
      return found;
    },
  };
}

function drawHost(id: number, random: Random): Host {
  const hardwareClass = random.integer(0, CLASS_OFFSETS.length - 1);
  // Half of the variance in speed comes from the class of hardware, and half from the host itself.
  const offset = ((CLASS_OFFSETS[hardwareClass] ?? 0) + randomNormal.source(random.next)()()) * Math.SQRT1_2;
  const jobsPerHour = SPEED.median * Math.exp(SPEED.sigma * offset);
  return {
    id,
    hardware: `class ${hardwareClass + 1}`,
    dollarsPerHour: random.between(0.35, 0.9),
    diskDollarsPerHour: 0.07,
    downloadDollarsPerGb: random.between(0, 0.01),
    jobsPerHour: Math.min(SPEED.highest, Math.max(SPEED.lowest, jobsPerHour)),
    dud: random.chance(DUD_RATE),
  };
}

/** Returns whether a host is on offer at a given minute. Minutes must be asked for in order. */
function offerSpells(random: Random): (minute: number) => boolean {
  let onOffer = random.chance(SPELL_MINUTES.onOffer / (SPELL_MINUTES.onOffer + SPELL_MINUTES.away));
  const spell = (): number => random.exponential(onOffer ? SPELL_MINUTES.onOffer : SPELL_MINUTES.away);
  let until = spell();
  return (minute) => {
    while (until <= minute) {
      onOffer = !onOffer;
      until += spell();
    }
    return onOffer;
  };
}
