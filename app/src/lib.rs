//! The pages of probescope. The server renders all of them; three islands run in the browser as well:
//! `Live`, which keeps a page current, and `Editor` and `SheetEditor`, which check a form as the user types.

#![recursion_limit = "256"]
#![allow(unreachable_pub, reason = "`#[component]` generates `pub` items, whatever the component's own visibility is")]

#[cfg(feature = "hydrate")]
mod browser;
mod chart;
pub mod editor;
mod findings;
pub mod links;
pub mod live;
mod live_island;
#[cfg(feature = "ssr")]
pub mod pages;
mod prose;
pub mod site;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    leptos::mount::hydrate_islands();
}
