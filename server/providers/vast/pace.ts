/** Reserves the next turn for `key`, holds the one after it back by `gapMs`, and gives the ms to wait. */
export type Pacer = (key: string, gapMs: number) => Promise<number>;

/** The shortest gaps between calls that vast.ai documents. Where it names none, we assume a second. */
export const MIN_GAP_MS = {
  search: 6_000,
  create: 4_500,
  list: 1_000,
  show: 2_000,
  state: 1_000,
  reboot: 1_000,
  destroy: 3_000,
  logs: 1_000,
  ssh_key: 1_000,
  user: 1_000,
  charges: 1_000,
} as const;

export type Endpoint = keyof typeof MIN_GAP_MS;

/** Calls that leave exactly a gap apart can arrive closer together. */
export const GAP_MARGIN_MS = 250;
