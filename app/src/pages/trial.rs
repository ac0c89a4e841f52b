//! The result of trying a probe on a pod: a page for a saved probe, and a panel beside the editor for a draft.

use health::text::words;
use health::trial::{Check, CheckState, Outcome, Transport, Trial};
use health::view::{Access, ContainerDetail, Detail};
use health::{Field, Key};
use leptos::prelude::*;

use super::parts::{Tone, badge, subpage_heading};
use super::{Frame, Page};
use crate::links;

/// The id of the editor's form, and of this page's own.
const FORM: &str = "draft";
const PODS_OFFERED: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct TrialPage {
    pub key: Key,
    pub container: String,
    pub field: Field,
    pub panel: TrialPanel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrialPanel {
    /// Those in which the container is running.
    pub pods: Vec<String>,
    pub chosen: Option<String>,
    /// `None` before the first run. An error says why it could not be tried.
    pub result: Option<Result<Trial, String>>,
}

impl Page for TrialPage {
    fn title(&self) -> String {
        format!("Try the {} of {}", self.field.label(), self.container)
    }

    fn content(&self, _: &Frame) -> AnyView {
        view! {
            {subpage_heading(&self.key, self.title())}
            <form id=FORM method="post" action=links::trial(&self.key, &self.container, self.field)>
                {self.panel.draw("One run of the saved probe")}
            </form>
            <p class="actions"><a href=links::workload(&self.key)>{format!("Back to {}", self.key.name)}</a></p>
        }
        .into_any()
    }
}

/// For the card of a saved probe, where there is a pod to try it on.
pub fn button(detail: &Detail, container: &ContainerDetail, field: Field) -> Option<AnyView> {
    field.probe().and(container.setting(field)).filter(|_| detail.access != Access::ReadOnly)?;
    let mut containers = detail.pods.iter().flat_map(|pod| &pod.containers);
    // One that is between restarts counts too, or the button would come and go.
    containers.find(|it| it.name == container.name && (it.running_since.is_some() || it.restarts > 0))?;
    let label = format!("Try the {} of {}", field.label(), container.name);
    let form = view! {
        <form method="post" action=links::trial(&detail.key, &container.name, field) class="inline">
            <button class="quiet" aria-label=label>"Try"</button>
        </form>
    };
    Some(form.into_any())
}

impl TrialPanel {
    pub(super) fn beside_form(&self) -> AnyView {
        self.draw("One run of the draft, as it was sent")
    }

    fn draw(&self, title: &'static str) -> AnyView {
        let result = self.result.as_ref().map(|result| match result {
            Ok(trial) => report(trial),
            Err(message) => view! { <p class="callout risk" role="alert">{message.clone()}</p> }.into_any(),
        });
        view! { <section class="trial" aria-label="Result of Try"><h2>{title}</h2>{result}{self.chooser()}</section> }
            .into_any()
    }

    fn chooser(&self) -> AnyView {
        let is_chosen = |pod: &String| self.chosen.as_ref() == Some(pod);
        let offered = self.pods.iter().enumerate().filter(|(place, pod)| *place < PODS_OFFERED || is_chosen(pod));
        let options =
            offered.map(|(_, pod)| view! { <option value=pod.clone() selected=is_chosen(pod)>{pod.clone()}</option> });
        let choice = (!self.pods.is_empty()).then(|| {
            view! { <label for="trial-pod">"Pod"</label><select id="trial-pod" name="pod" form=FORM>{options.collect_view()}</select> }
        });
        let verb = if self.result.is_some() { "Try again" } else { "Try" };
        view! { <div class="actions">{choice}<button name="action" value="try" form=FORM>{verb}</button></div> }
            .into_any()
    }
}

fn report(trial: &Trial) -> AnyView {
    let (look, class) = match trial.result {
        Outcome::Passed => ((Tone::Good, "passed"), "callout good"),
        Outcome::Failed => ((Tone::Bad, "failed"), "callout bad"),
        Outcome::Errored => ((Tone::Risk, "cannot run"), "callout risk"),
        Outcome::Inconclusive => ((Tone::Unknown, "inconclusive"), "callout"),
    };
    let way = |transport| match transport {
        Transport::Proxy => "the API server's proxy".to_owned(),
        Transport::PortForward => "a port-forward".to_owned(),
        Transport::Exec => "exec".to_owned(),
    };
    let allowed = words::seconds(trial.timeout_seconds);
    let facts = [
        ("Status", trial.status.map(|status| status.to_string())),
        ("Exit code", trial.exit_code.map(|code| code.to_string())),
        ("Latency", trial.latency_ms.map(|millis| format!("at most {millis} ms, of {allowed} allowed"))),
        ("Redirected to", (!trial.redirects.is_empty()).then(|| trial.redirects.join(" → "))),
        ("Through", trial.transport.map(way)),
    ];
    let facts =
        facts.into_iter().filter_map(|(name, value)| value.map(|value| view! { <dt>{name}</dt><dd>{value}</dd> }));
    view! {
        <p class=class role="status">{badge(look)} " " <span>{trial.summary.clone()}</span></p>
        <dl><dt>"Probe"</dt><dd><code>{trial.probe.clone()}</code></dd>{facts.collect_view()}</dl>
        {output(trial)}
        {trial.notes.iter().map(|note| view! { <p class="aside">{note.clone()}</p> }).collect_view()}
    }
    .into_any()
}

fn output(trial: &Trial) -> Option<AnyView> {
    let text = view! { <pre tabindex="0">{trial.body.clone()}</pre> };
    if !trial.checks.is_empty() {
        let checks = trial.checks.iter().map(check).collect_view();
        let both =
            view! { <ul aria-label="Checks">{checks}</ul><details><summary>"As it was sent"</summary>{text}</details> };
        return Some(both.into_any());
    }
    let cut = trial
        .truncated
        .then(|| view! { <p class="aside">"There was more. The kubelet reads only the first 10 KiB."</p> });
    (!trial.body.trim().is_empty()).then(|| view! { {text} {cut} }.into_any())
}

fn check(check: &Check) -> AnyView {
    let look = match check.state {
        CheckState::Ok => (Tone::Good, "ok"),
        CheckState::Failed => (Tone::Bad, "failed"),
        CheckState::Excluded => (Tone::Idle, "excluded"),
    };
    let reason = check.reason.clone().map(|reason| view! { " " <span class="aside">{reason}</span> });
    view! { <li>{badge(look)} " " <code>{check.name.clone()}</code>{reason}</li> }.into_any()
}
