// A view for each game: emblem, subtitle, draw, controls, question and result.

import * as duizenden from "./duizenden.js";
import * as eenendertigen from "./eenendertigen.js";

export default { duizenden, eenendertigen };
