import { BLANK, CLIENT, CONSOLE, SERVER, setUp } from "./lib/setup.mjs";

await setUp([CLIENT, BLANK, SERVER, CONSOLE]);
