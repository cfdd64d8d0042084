import type { Context } from "@/server/context";
import type { Instance } from "@/server/db/types";
import { findOffers } from "@/server/market/offers";
import { judge } from "./guards/judge";
import { readSituation } from "./situation";

/** Whether the gate would let the planner rent some offer, if this machine were gone. */
export async function fitsInPlaceOf(ctx: Context, { id }: Instance): Promise<boolean> {
  const { offers } = await findOffers(ctx);
  const present = await readSituation(ctx);
  const subject = {
    request: { kind: "rent", count: 1 },
    asker: { actor: "planner", reason: "" },
    mandate: null,
    situation: { ...present, instances: present.instances.filter((each) => each.id !== id) },
    target: null,
  } as const;
  return offers.some((offer) => judge({ ...subject, offer })?.to !== "refuse");
}
