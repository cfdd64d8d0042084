import { signInLinkRoute, signInRoute, signOutRoute } from "./auth/sign-in";
import type { RawRoute } from "./types";

export const RAW_ROUTES: RawRoute[] = [signInLinkRoute, signInRoute, signOutRoute];
