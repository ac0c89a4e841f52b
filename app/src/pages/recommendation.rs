//! The page with a recommendation: each change with its reasons, and then the same changes in the editor.

use health::edit::{Basis, Reason, Recommendation};
use health::rules::{PortOwner, UnownedPort};
use health::{Change, Key};
use leptos::prelude::*;

use super::badge::{Badge, Tone};
use super::erased::Erase;
use super::parts::SubpageHeading;
use super::values::SettingChange;
use super::{EditPage, Frame, Page};
use crate::links;
use crate::prose::Prose;

const SOUND: &str = "These settings are sound, as far as they were checked. They break no rule, a pod is ready with them, \
                     and nothing that was measured speaks against them. No change is recommended.";

pub struct RecommendationPage {
    pub key: Key,
    pub recommendation: Recommendation,
    /// The owners of ports that the user has chosen so far.
    pub port_owners: Vec<PortOwner>,
    /// This is `None` if nothing would change, or if the caller may not edit.
    pub editor: Option<EditPage>,
}

impl Page for RecommendationPage {
    fn title(&self) -> String {
        format!("Recommended settings for {}", self.key.name)
    }

    fn may_stay_in_history(&self) -> bool {
        self.editor.as_ref().is_some_and(EditPage::may_stay_in_history)
    }

    fn content(&self, _: &Frame) -> AnyView {
        let Self { key, recommendation, port_owners, editor } = self;
        let Recommendation { changes, reasons, notes, unowned_ports } = recommendation;
        let verdict = match (changes.is_empty() && unowned_ports.is_empty(), notes.is_empty()) {
            (true, true) => Some(("callout good", SOUND)),
            (true, false) => Some(("callout", "No change is recommended.")),
            (false, _) => None,
        };
        let choices = unowned_ports.iter().map(|unowned| view! { <OwnerChoice key unowned chosen=port_owners /> });
        let proposals = changes.iter().map(|change| view! { <Proposal change reasons /> });
        // The first notes ask a script for the same choices.
        let notes = notes.iter().skip(unowned_ports.len()).map(|text| {
            view! {
                <p class="callout risk">
                    <Prose text />
                </p>
            }
        });
        // The button submits the editor, so a number that the user has changed there is kept.
        let review = editor.as_ref().map(|_| {
            view! {
                <button class="primary" form="draft" name="action" value="review">
                    "Review as recommended"
                </button>
            }
        });
        let editor = editor.as_ref().map(|page| {
            view! {
                <h2 class="before-sheet">"Or adjust them first"</h2>
                {page.editor()}
            }
        });
        view! {
            <SubpageHeading key title="Recommended settings" />
            <section class="recommendation" aria-label="Recommendation">
                {verdict.map(|(class, text)| view! { <p class=class>{text}</p> })}
                {choices.collect_view()}
                {proposals.collect_view()}
                {notes.collect_view()}
                <div class="actions">{review} <a href=links::workload(key)>{format!("Back to {}", key.name)}</a></div>
            </section>
            {editor}
        }
        .erased()
    }
}

#[component]
fn OwnerChoice<'a>(key: &'a Key, unowned: &'a UnownedPort, chosen: &'a [PortOwner]) -> impl IntoView + use<> {
    let port = unowned.port;
    let options = unowned.containers.iter().map(|container| {
        let owners = [chosen, &[PortOwner { port, container: container.clone() }]].concat();
        view! {
            <a class="button" href=links::recommendation(key, &owners)>
                {container.clone()}
            </a>
        }
    });
    view! {
        <div class="callout risk">
            <p>
                <strong>{format!("Which container listens on port {port}?")}</strong>
            </p>
            <p>
                "A Service sends requests there, and no container declares that port. Probes and a hook must go to the right container."
            </p>
            <p class="actions">{options.collect_view()}</p>
        </div>
    }
}

#[component]
fn Proposal<'a>(change: &'a Change, reasons: &'a [Reason]) -> impl IntoView + use<> {
    let own = reasons.iter().filter(|reason| reason.field == change.field && reason.container == change.container);
    let lines = own.map(|reason| {
        let basis = if reason.basis == Basis::Measured { "measured" } else { "default" };
        let proof = reason.verified.map(|is_verified| match is_verified {
            true if change.brings_tcp_check() => (Tone::Unknown, "port is open"),
            true => (Tone::Good, "verified"),
            false => (Tone::Unknown, "not verified"),
        });
        view! {
            <p class="reason">
                <Prose text=&reason.text />
                " "
                <span class="tag">{basis}</span>
                " "
                {proof.map(|(tone, label)| view! { <Badge tone label /> })}
            </p>
        }
    });
    let lines = lines.collect_view();
    view! { <SettingChange change>{lines}</SettingChange> }
}
