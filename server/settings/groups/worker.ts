import { z } from "zod";
import { setting } from "../define";

export const worker = {
  allow_tokenless_workers: setting(
    z.boolean(),
    false,
    "Accepts worker calls without a token, for images that send none: only from a loopback or private address, and only for instances that we manage. Such workers can speak for one another, so keep the listener behind a private tunnel.",
  ),
};
