// Starts the islands. It is a file of its own so that the content security policy can forbid inline scripts.
import * as app from "./app.js";

await app.default();
app.hydrate();
for (const island of document.querySelectorAll("leptos-island")) {
  app[island.dataset.component](island);
}
