//! The page around the editor.

use std::sync::Arc;

use health::edit::{Draft, Form};
use health::rules::Subject;
use health::view::Detail;
use health::{Key, Problem, redact};
use leptos::prelude::*;

use super::parts::SubpageHeading;
use super::trial::TrialSection;
use super::workload::timing::{observed_latency, observed_start};
use super::{Frame, Page, TrialPanel};
use crate::editor::{Editor, Surroundings};
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct EditPage {
    pub key: Key,
    pub form: Form,
    pub draft: Draft,
    /// Why the draft did not get to review. Its path is the input at fault, or empty.
    pub refused: Option<Problem>,
    /// The result of trying the draft on a pod.
    pub tried: Option<TrialPanel>,
    /// This is `None` while the workload cannot be read.
    pub surroundings: Option<Surroundings>,
}

impl EditPage {
    /// `workload` holds what the rules check and what was measured, if the workload can be read.
    pub fn new(key: Key, form: Form, draft: Draft, workload: Option<(Subject, Arc<Detail>)>) -> Self {
        let surroundings = workload.map(|(subject, detail)| {
            let container = detail.containers.iter().find(|container| Some(&container.name) == form.container.as_ref());
            let observed = container.zip(form.field.probe()).into_iter().flat_map(|(container, kind)| {
                observed_start(container).into_iter().chain(container.latency.get(kind).map(observed_latency))
            });
            Surroundings { subject, observed: observed.collect() }
        });
        Self { key, form, draft, refused: None, tried: None, surroundings }
    }
}

impl Page for EditPage {
    fn title(&self) -> String {
        let Form { container, field, from, .. } = &self.form;
        let verb = if from.is_null() && field.has_handler() { "Add a" } else { "Edit the" };
        let place = container.as_ref().map(|name| format!(" {} {name}", if verb == "Add a" { "to" } else { "of" }));
        format!("{verb} {}{}", field.label(), place.unwrap_or_default())
    }

    fn may_stay_in_history(&self) -> bool {
        let changes = self.form.changes(&self.draft);
        let containers = self.surroundings.iter().flat_map(|surroundings| &surroundings.subject.template.containers);
        let mut settings = containers.flat_map(|container| container.settings.iter().flatten());
        self.tried.is_none()
            && redact::setting(&self.form.base) == self.form.base
            && changes.iter().all(|change| change.redacted() == *change)
            && settings.all(|setting| setting.redacted() == *setting)
    }

    fn content(&self, _: &Frame) -> AnyView {
        let Self { key, form, draft, refused, tried, surroundings } = self.clone();
        let address = links::edit(&key, form.container.as_deref(), form.field, None);
        let has_trial = tried.is_some();
        let alert = refused.as_ref().map(|problem| {
            view! {
                <p class="callout bad" role="alert">
                    {problem.message.clone()}
                </p>
            }
        });
        view! {
            <SubpageHeading key=&key title=self.title() />
            {alert}
            <div class:with-trial=has_trial>
                <Editor
                    form
                    draft
                    refused
                    surroundings
                    action=links::editor(&key)
                    address
                    cancel=links::workload(&key)
                />
                {tried
                    .map(|panel| {
                        view! { <TrialSection panel=&panel title="One check with the draft, as it was sent" /> }
                    })}
            </div>
        }
        .into_any()
    }
}
