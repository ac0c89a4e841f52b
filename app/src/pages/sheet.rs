//! The pages around the form for all settings: the plain one, and the one with a recommendation in it.

use health::edit::{Basis, Draft, Reason, Recommendation, Sheet};
use health::rules::Subject;
use health::{Change, Key};
use leptos::prelude::*;

use super::badge::{Badge, Tone};
use super::parts::{RefusalAlert, ReviewButton, SubpageHeading};
use super::values::SettingChange;
use super::{Frame, Page, Tab};
use crate::editor::{SheetEditor, Surroundings};
use crate::links;
use crate::prose::Prose;

#[derive(Clone, Debug, PartialEq)]
pub struct SheetForm {
    pub sheet: Sheet,
    pub drafts: Vec<Draft>,
    /// What the rules check. This is `None` while the workload cannot be read.
    pub subject: Option<Subject>,
    /// The place of the form in which a row was just added or removed.
    pub acted_on: Option<usize>,
    pub is_result_of_post: bool,
}

pub struct SheetPage {
    pub key: Key,
    pub form: SheetForm,
    /// Why the drafts did not get to review.
    pub refused: Option<String>,
}

pub struct RecommendationPage {
    pub key: Key,
    pub recommendation: Recommendation,
    /// This is `None` if nothing would change, or if the caller may not edit.
    pub form: Option<SheetForm>,
}

impl SheetForm {
    fn holds_no_credential(&self) -> bool {
        let mut stored = self.sheet.0.iter().flat_map(|form| [&form.from, &form.base]);
        stored.all(|setting| health::redact::setting(setting) == *setting)
            && self.sheet.changes(&self.drafts).iter().all(|change| change.redacted() == *change)
    }
}

impl Page for SheetPage {
    fn title(&self) -> String {
        format!("Edit all settings of {}", self.key.name)
    }

    fn may_stay_in_history(&self) -> bool {
        self.form.holds_no_credential()
    }

    fn content(&self, _: &Frame) -> AnyView {
        view! {
            <SubpageHeading key=&self.key title="Edit all settings" />
            <RefusalAlert message=self.refused.clone() />
            <FilledSheet key=&self.key form=&self.form />
        }
        .into_any()
    }
}

impl Page for RecommendationPage {
    fn title(&self) -> String {
        format!("Recommended settings for {}", self.key.name)
    }

    fn may_stay_in_history(&self) -> bool {
        self.form.as_ref().is_some_and(SheetForm::holds_no_credential)
    }

    fn content(&self, _: &Frame) -> AnyView {
        let Self { key, recommendation, form } = self;
        let Recommendation { changes, reasons, notes } = recommendation;
        let verdict = match (changes.is_empty(), notes.is_empty()) {
            (true, true) => Some(("callout good", "These settings are sound. No change is recommended.")),
            (true, false) => Some(("callout", "No change is recommended.")),
            (false, _) => None,
        };
        let proposals = changes.iter().map(|change| view! { <Proposal change reasons /> });
        let notes = notes.iter().map(|text| {
            view! {
                <p class="callout risk">
                    <Prose text />
                </p>
            }
        });
        let review = form.as_ref().map(|_| {
            view! { <ReviewButton key changes text="Review as recommended" label="Review as recommended" class="primary" /> }
        });
        let editor = form.as_ref().map(|form| {
            view! {
                <h2 class="before-sheet">"Or adjust them first"</h2>
                <FilledSheet key form />
            }
        });
        view! {
            <SubpageHeading key title="Recommended settings" />
            <section class="recommendation" aria-label="Recommendation">
                {verdict.map(|(class, text)| view! { <p class=class>{text}</p> })}
                {proposals.collect_view()}
                {notes.collect_view()}
                <div class="actions">{review} <a href=links::workload(key)>{format!("Back to {}", key.name)}</a></div>
            </section>
            {editor}
        }
        .into_any()
    }
}

#[component]
fn Proposal<'a>(change: &'a Change, reasons: &'a [Reason]) -> impl IntoView + use<> {
    let own = reasons.iter().filter(|reason| reason.field == change.field && reason.container == change.container);
    let lines = own.map(|reason| {
        let basis = if reason.basis == Basis::Measured { "measured" } else { "default" };
        let proof = reason
            .verified
            .map(|is_verified| if is_verified { (Tone::Good, "verified") } else { (Tone::Unknown, "not verified") });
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

#[component]
fn FilledSheet<'a>(key: &'a Key, form: &'a SheetForm) -> impl IntoView + use<> {
    let SheetForm { sheet, drafts, subject, acted_on, is_result_of_post } = form.clone();
    view! {
        <SheetEditor
            sheet
            drafts
            acted_on
            surroundings=subject
                .map(|subject| Surroundings {
                    subject,
                    observed: Vec::new(),
                })
            action=links::sheet(key)
            is_result_of_post
            cancel=links::tab(key, Tab::Settings.path())
        />
    }
    .into_any()
}
