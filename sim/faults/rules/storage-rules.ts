import { isGrowth, name, own, type Step } from "./step";

/** No rental joins a Curio cluster while one of its storage URLs fails its pings. */
export function* protectsStorage(step: Step): Iterable<string> {
  if (!step.books.storageIsAtRisk) return;
  for (const decision of own(step.decisions).filter(isGrowth))
    yield `${name(decision)} was admitted while Curio's storage was at risk`;
}
