import { followChanges } from "./lib/changes.js";
import { keepFocus } from "./lib/focus.js";
import { ignoreRepeats } from "./lib/repeats.js";
import { followLinks } from "./lib/route.js";
import { adoptToken } from "./lib/token.js";
import { App } from "./shell/app.js";
import { restoreTheme } from "./shell/theme.js";
import { h, render } from "./vendor/preact.js";

adoptToken();
restoreTheme();
ignoreRepeats();
keepFocus();
followLinks();
followChanges();
render(h(App, null), document.body);
