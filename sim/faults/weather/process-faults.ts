import { AGENT_LEASE } from "@/server/agent/lease";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Route } from "@/sim/virtual/network";
import type { Fault } from "./fault";

/** About as many steps as a tick takes when it rents a machine or two. */
const BUSY_TICK_STEPS = 250;
const QUIET_TICK_STEPS = 80;

/** Freezes the holder of a lease soon after one of its calls, while another runner is there to take over. */
function outliving(name: string, routes: Route[]): Fault {
  return ({ harness, random, wire }, hit) => {
    const added = harness.processes.length === 1 && harness.addReplica();
    const end = wire.interfere({
      routes,
      chance: 0.3,
      genuine: true,
      async script({ call, forward }) {
        const response = await forward();
        const lease = await harness.clock.during(() => harness.db.lease.findUnique({ where: { name } }));
        const holder = harness.processes.find(({ ctx }) => ctx.processId === lease?.holder);
        const steps = call.route === "list" ? random.integer(0, QUIET_TICK_STEPS) : 0;
        holder?.life.freezeAfter(steps, random.between(40, 120) * SECOND_MS, hit);
        return response;
      },
    });
    return () => {
      end();
      if (added) harness.processes.pop()?.life.kill();
    };
  };
}

export const PROCESS_FAULTS = {
  "the process is killed": ({ harness, random }, hit) => {
    random.pick(harness.processes).life.killAfter(random.integer(0, BUSY_TICK_STEPS), hit);
    return undefined;
  },

  // The steps around a call that spends are the ones that matter most, and chance alone would seldom hit them.
  "the process is killed around a call": ({ harness, random, wire }, hit) =>
    wire.interfere({
      routes: ["create", "destroy", "stop", "start", "search", "model"],
      chance: 0.4,
      genuine: true,
      script({ call, forward }) {
        const steps = random.integer(0, call.route === "search" ? 80 : 12);
        for (const process of harness.processes) process.life.killAfter(steps, hit);
        return forward();
      },
    }),

  "the process stays down": (stage, hit) => {
    for (const process of stage.harness.processes)
      process.life.killAfter(stage.random.integer(0, BUSY_TICK_STEPS), hit);
    stage.outages++;
    return () => void stage.outages--;
  },

  "Fleetwarden is gone": (stage, hit) => {
    for (const process of stage.harness.processes) process.life.kill();
    hit();
    stage.outages++;
    return () => void stage.outages--;
  },

  "two runners": ({ harness }, hit) => {
    if (harness.processes.length > 1) return undefined;
    harness.addReplica();
    hit();
    return () => harness.processes.pop()?.life.kill();
  },

  "a runner freezes while another carries on": ({ harness, random }, hit) => {
    const added = harness.processes.length === 1 && harness.addReplica();
    harness.process.life.freezeAfter(
      random.integer(0, BUSY_TICK_STEPS),
      random.between(20, 200) * SECOND_MS,
      hit,
    );
    return added ? () => harness.processes.pop()?.life.kill() : undefined;
  },

  "an agent run outlives its lease": outliving(AGENT_LEASE, ["model"]),

  "a tick outlives its lease": outliving("reconcile", ["list", "search"]),

  "the clock jumps": (stage, hit) => {
    const { random } = stage;
    const jumpMs = Math.round(random.pick([-1, 1]) * random.pick([2 * MINUTE_MS, HOUR_MS, 26 * HOUR_MS]));
    stage.clockErrorMs += jumpMs;
    hit();
    return () => {
      stage.clockErrorMs -= jumpMs;
    };
  },
} satisfies Record<string, Fault>;
