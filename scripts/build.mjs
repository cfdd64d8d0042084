import { CLIENT, CONSOLE, SERVER, setUp } from "./lib/setup.mjs";

await setUp([CLIENT, SERVER, CONSOLE]);
