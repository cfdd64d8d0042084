import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Call, Route, Script } from "@/sim/virtual/network";
import { scripts } from "@/sim/virtual/scripts";
import { RATE_LIMIT_FORMS } from "@/sim/world/vast-api/replies";
import type { ModelRequest } from "../messages";
import type { Fault, Stage } from "./fault";
import { CHANGES } from "./wire";

const VAST: Route[] = [...CHANGES, "search", "list", "show", "logs", "log_file", "ssh_key", "user"];

/** Sets of routes that fail together. */
const TARGETS: Route[][] = [
  VAST,
  CHANGES,
  ["create"],
  ["create"],
  ["destroy"],
  ["list"],
  ["demand"],
  ["model"],
];

const GARBAGE: Script[] = [
  scripts.reply(200),
  scripts.reply(200, {}),
  scripts.reply(200, { success: false }),
  scripts.reply(200, '{"success":true,"pending":0,"instances":[{"id":90'),
  scripts.reply(200, "<html><title>Sign in to this network</title></html>"),
  scripts.reply(200, { pending: "none", instances: "none", offers: null }),
  scripts.badGateway,
];

function modelReply(content: string, finish_reason: string): Script {
  return scripts.reply(200, {
    choices: [{ index: 0, finish_reason, message: { role: "assistant", content } }],
  });
}

const MODEL_FAILURES: Script[] = [
  scripts.reply(400, { error: { message: "The request is not valid." } }),
  scripts.reply(404, { error: { message: "There is no such model." } }),
  modelReply("", "stop"),
  modelReply("I have looked at the fleet, and", "length"),
  scripts.timeOut,
];

/** A fault that strikes some or all of the calls to a random set of routes. */
function striking(makeScript: (stage: Stage) => Script, targets = TARGETS, genuine = false): Fault {
  return (stage, hit) => {
    const { random, wire } = stage;
    const chance = random.pick([0.3, 0.7, 1]);
    return wire.interfere({ routes: random.pick(targets), chance, script: makeScript(stage), genuine, hit });
  };
}

/** The product cannot know what became of this call, so what it leaves behind is only required to be cleaned up. */
function excuse({ books }: Stage, call: Call): void {
  if (call.route === "create") books.strayLabels.add((call.body as { label: string }).label);
  else if (call.id !== null) {
    books.noteTrouble(call.id);
    books.unbiddenIds.add(call.id);
  }
}

function replayingOnce(): Script {
  let last: { atMs: number; url: string; response: Response } | null = null;
  return async ({ call, forward }) => {
    const old = last;
    last = null;
    if (old?.url === call.url.href && call.atMs - old.atMs < 15 * MINUTE_MS) return old.response;
    const response = await forward();
    last = { atMs: call.atMs, url: call.url.href, response: response.clone() };
    return response;
  };
}

export const WIRE_FAULTS = {
  "lost requests": striking(({ random }) => random.pick([scripts.timeOut, scripts.refuseConnection])),

  "lost replies": striking(() => scripts.commitThen(scripts.timeOut)),

  "late replies": striking(
    ({ random }) =>
      async ({ forward, clock }) => {
        const response = await forward();
        await clock.sleep(random.between(1, 29) * SECOND_MS);
        return response;
      },
    TARGETS,
    true,
  ),

  "late requests": striking(
    (stage) => (exchange) => {
      excuse(stage, exchange.call);
      stage.wire.delay(stage.random.between(1, 20) * MINUTE_MS, () => {
        excuse(stage, exchange.call);
        return exchange.forward();
      });
      return scripts.timeOut(exchange);
    },
    [CHANGES, ["create"]],
  ),

  "duplicated requests": striking(
    (stage) =>
      async ({ call, forward, clock }) => {
        excuse(stage, call);
        await forward();
        await clock.sleep(stage.random.pick([0, 5 * SECOND_MS]));
        return forward();
      },
    [CHANGES, ["create"]],
  ),

  "duplicated replies": striking(replayingOnce, [["list"], ["demand"]], true),

  "malformed replies": striking(({ random }) => (exchange) => {
    const garbage = random.pick(GARBAGE);
    return (random.chance(0.5) ? scripts.commitThen(garbage) : garbage)(exchange);
  }),

  "429s": striking(
    ({ random }) =>
      (exchange) =>
        scripts.rateLimited(random.integer(0, RATE_LIMIT_FORMS.length - 1))(exchange),
  ),

  "listing outage": ({ wire, random }, hit) =>
    wire.interfere({
      hit,
      routes: ["list"],
      chance: 1,
      script: random.pick([...GARBAGE, scripts.rateLimited()]),
    }),

  "refused key": ({ wire }, hit) =>
    wire.interfere({ hit, routes: VAST, chance: 1, script: scripts.keyRefused }),

  "search quota": ({ wire }, hit) =>
    wire.interfere({ hit, routes: ["search"], chance: 1, script: scripts.searchQuotaExceeded(3_600) }),

  "demand outage": ({ wire, random }, hit) =>
    wire.interfere({
      hit,
      routes: ["demand"],
      chance: 1,
      script: random.pick([...GARBAGE, scripts.refuseConnection]),
    }),

  "the model fails": ({ wire, random }, hit) =>
    wire.interfere({
      hit,
      routes: ["model"],
      chance: random.pick([0.5, 1]),
      script: random.pick(MODEL_FAILURES),
    }),

  "the model fails after a tool call": ({ wire, random }, hit) =>
    wire.interfere({
      hit,
      routes: ["model"],
      chance: 1,
      only: ({ body }) => (body as ModelRequest).messages.at(-1)?.role === "tool",
      script: random.pick(MODEL_FAILURES),
    }),

  "listener unreachable": ({ wire }, hit) =>
    wire.interfere({ hit, routes: ["worker"], chance: 1, script: scripts.refuseConnection }),

  "no contact by SSH or the listener": ({ wire, books }, hit) => {
    const reachable = books.ours.filter(({ ssh }) => ssh === "ok");
    for (const rental of reachable) rental.ssh = "refused";
    const end = wire.interfere({ hit, routes: ["worker"], chance: 1, script: scripts.refuseConnection });
    return () => {
      for (const rental of reachable) rental.ssh = "ok";
      end();
    };
  },

  "one offer always answers 500": ({ wire, books }, hit) => {
    let offerId: number | null = null;
    return wire.interfere({
      routes: ["create"],
      chance: 1,
      script(exchange) {
        offerId ??= exchange.call.id;
        if (exchange.call.id !== offerId) return exchange.forward();
        hit();
        books.failedOffer = { id: offerId, atMs: exchange.call.atMs };
        return scripts.reply(500, "Internal Server Error")(exchange);
      },
    });
  },

  "listings that hide a rental": ({ wire, random, harness, books }, hit) =>
    wire.interfere({
      hit,
      routes: ["create"],
      chance: 0.7,
      async script(exchange) {
        const { nextRentalId } = harness.world.state;
        const response = await exchange.forward();
        const rental = books.find(nextRentalId);
        if (rental) {
          rental.listedFromMs += random.between(5, 60) * MINUTE_MS;
          books.strayLabels.add(rental.label);
        }
        return random.chance(0.5) ? response : scripts.timeOut(exchange);
      },
    }),
} satisfies Record<string, Fault>;
