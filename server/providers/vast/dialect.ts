import type { Dialect } from "../types";
import { parseOfferFilter } from "./filter";
import { satisfies } from "./filter-match";
import { readStatus } from "./status";

/** vast.ai takes a port mapping, such as `-p 8000:8000`, as a variable's name too. */
const VARIABLE_NAME = /^(?:[A-Za-z_]\w*|-p \d+(?:-\d+)?:\d+(?:-\d+)?(?:\/(?:tcp|udp))?)$/;

export const vastDialect: Dialect = {
  readStatus,
  checkFilter: parseOfferFilter,
  filterAllowsPrice: (filter, dollarsPerHour) =>
    parseOfferFilter(filter).every(
      (clause) => clause.field !== "dph_total" || satisfies({ dph_total: dollarsPerHour }, clause),
    ),
  containerName: (vastId) => `C.${vastId}`,
  isContainerName: (name) => /^C\.\d+$/.test(name),
  variables: {
    containerName: "VAST_CONTAINERLABEL",
    // A rental needs the first two to destroy itself when it is left unattended.
    reserved: ["CONTAINER_ID", "CONTAINER_API_KEY", "VAST_CONTAINERLABEL"],
    acceptsName: (name) => VARIABLE_NAME.test(name),
    maxCharactersEach: 256,
    maxCharactersInAll: 32_768,
  },
  limits: {
    // This is the lowest of three documented limits.
    onstartCharacters: 4_048,
    offersPerDay: 20_000,
    // vast.ai allows one `show` in two seconds, and a page of 25 instances each second.
    listedPerShow: 50,
    // It serves about one log a second.
    logsAtOnce: 5,
  },
};
