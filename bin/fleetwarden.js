#!/usr/bin/env node
// No newer syntax here or in node-version.js: an old Node must get as far as the message.
import "./node-version.js";

import("../dist/main.js");
