// Starts the islands. It is a file of its own so that the content security policy can forbid inline scripts.
import * as app from "./app.js";

await app.default({ module_or_path: new URL("app_bg.wasm", import.meta.url) });
app.hydrate();
for (const island of document.querySelectorAll("leptos-island")) {
  app[island.dataset.component](island);
}
