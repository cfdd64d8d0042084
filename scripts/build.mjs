import { PRODUCT, setUp } from "./lib/setup.mjs";

await setUp(PRODUCT);
