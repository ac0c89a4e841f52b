//! The page around the editor.

use health::edit::{Draft, Sheet};
use health::rules::RuleInput;
use health::view::Detail;
use health::{Key, ProbeKind, Problem, Setting, redact};
use leptos::prelude::*;

use super::erased::Erase;
use super::parts::{RefusalAlert, SubpageHeading, capitalised};
use super::try_probe::TrialSection;
use super::workload::timing::{observed_latency, observed_start};
use super::{Frame, Page, Tab, TrialPanel};
use crate::editor::{Editor, PreviewInput};
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct EditPage {
    pub key: Key,
    pub sheet: Sheet,
    pub drafts: Vec<Draft>,
    /// Why the drafts did not get to review.
    pub alert: Option<String>,
    /// The input that the cluster refused, with the place of its form.
    pub refused: Option<(usize, Problem)>,
    /// The place of the form whose button was just pressed.
    pub acted_on: Option<usize>,
    /// The result of trying the draft of that form on a pod.
    pub tried: Option<TrialPanel>,
    pub is_result_of_post: bool,
    /// This is `None` while the workload cannot be read.
    preview_input: Option<PreviewInput>,
}

impl EditPage {
    /// `workload` holds what the rules check and what was measured, if the workload can be read.
    pub fn new(key: Key, (sheet, drafts): (Sheet, Vec<Draft>), workload: Option<(RuleInput, &Detail)>) -> Self {
        let preview_input =
            workload.map(|(subject, detail)| PreviewInput { subject, observed: observed(&sheet, detail) });
        Self {
            key,
            sheet,
            drafts,
            alert: None,
            refused: None,
            acted_on: None,
            tried: None,
            is_result_of_post: false,
            preview_input,
        }
    }

    pub(super) fn editor(&self) -> AnyView {
        let Self { key, sheet, drafts, refused, acted_on, preview_input, .. } = self.clone();
        let (action, address, cancel) = match sheet.single() {
            Some(form) => (
                links::editor(&key),
                links::edit(&key, form.container.as_deref(), form.field, None),
                links::workload(&key),
            ),
            None => (links::sheet(&key), links::sheet(&key), links::tab(&key, Tab::Settings.path())),
        };
        let address = self.is_result_of_post.then_some(address);
        view! { <Editor sheet drafts refused acted_on preview_input action address cancel /> }.erased()
    }
}

/// Returns what was measured of the probes in `sheet`. Among all settings, each sentence names its probe.
fn observed(sheet: &Sheet, detail: &Detail) -> Vec<String> {
    let mut lines = Vec::new();
    for form in &sheet.forms {
        let container = detail.containers.iter().find(|container| Some(&container.name) == form.container.as_ref());
        let Some((container, kind)) = container.zip(form.field.probe()) else { continue };
        let start = observed_start(container).filter(|_| sheet.is_single || kind == ProbeKind::Readiness);
        let label = capitalised(&form.field.subject(form.container.as_deref()));
        let own = start.into_iter().chain(container.latency.get(kind).map(observed_latency));
        lines.extend(own.map(|line| if sheet.is_single { line } else { format!("{label}: {line}") }));
    }
    lines
}

impl Page for EditPage {
    fn title(&self) -> String {
        let Some(form) = self.sheet.single() else { return format!("Edit all settings of {}", self.key.name) };
        let is_new = form.from.is_null() && form.field.has_handler();
        let (verb, preposition) = if is_new { ("Add a", "to") } else { ("Edit the", "of") };
        let place = form.container.as_ref().map(|name| format!(" {preposition} {name}"));
        format!("{verb} {}{}", form.field.label(), place.unwrap_or_default())
    }

    fn may_stay_in_history(&self) -> bool {
        let containers = self.preview_input.iter().flat_map(|preview_input| &preview_input.subject.template.containers);
        let mut settings = containers.flat_map(|container| &container.settings).flatten();
        let in_forms = self.sheet.forms.iter().zip(&self.drafts);
        let mut values = in_forms.flat_map(|(form, draft)| [form.from.clone(), form.base.clone(), form.drafted(draft)]);
        self.tried.is_none()
            && values.all(|value| redact::setting(&value) == value)
            && !settings.any(Setting::holds_credential)
    }

    fn content(&self, _: &Frame) -> AnyView {
        let title = if self.sheet.is_single { self.title() } else { "Edit all settings".to_owned() };
        let trial = self.tried.as_ref().zip(self.acted_on).map(|(panel, place)| {
            let title = match self.sheet.forms.get(place).filter(|_| !self.sheet.is_single) {
                Some(form) => {
                    format!("One check with the draft of the {}", form.field.subject(form.container.as_deref()))
                }
                None => "One check with the draft, as it was sent".to_owned(),
            };
            view! { <TrialSection panel title action=Sheet::name(place, "try") /> }
        });
        view! {
            <SubpageHeading key=&self.key title />
            <RefusalAlert message=self.alert.clone() />
            <div class:with-trial=self.tried.is_some()>{self.editor()} {trial}</div>
        }
        .erased()
    }
}
