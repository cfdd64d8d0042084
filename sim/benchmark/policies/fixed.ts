import type { Policy } from "../run";
import { resizer } from "./resize";

/** Always this many machines; failures are replaced. */
export function fixed(machines: number): Policy {
  return (world) => {
    const resize = resizer(world);
    return () => resize(machines);
  };
}
