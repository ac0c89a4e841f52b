//! The result of trying a probe on a pod: a page for a saved probe, and a panel beside the editor for a draft.

use health::probe_check::{Check, CheckState, Outcome, Transport, Trial};
use health::text::words;
use health::{Field, Key};
use leptos::prelude::*;

use super::badge::{Badge, Tone};
use super::erased::Erase;
use super::parts::{SubpageHeading, UnavailableAlert};
use super::{Frame, Page};
use crate::links;

/// The id of the editor's form, and of this page's own.
const FORM_ID: &str = "draft";
const MAX_OFFERED_PODS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct TrialPage {
    pub key: Key,
    pub container: String,
    pub field: Field,
    pub panel: TrialPanel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrialPanel {
    /// The pods in which the container is running.
    pub pods: Vec<String>,
    pub chosen: Option<String>,
    /// This is `None` before the first run. An error says why it could not be tried.
    pub result: Option<Result<Trial, String>>,
}

impl Page for TrialPage {
    fn title(&self) -> String {
        format!("Try the {} of {}", self.field.label(), self.container)
    }

    fn address(&self) -> Option<String> {
        Some(links::trial(&self.key, &self.container, self.field))
    }

    fn content(&self, _: &Frame) -> AnyView {
        view! {
            <SubpageHeading key=&self.key title=self.title() />
            <form id=FORM_ID method="post" action=links::trial(&self.key, &self.container, self.field)>
                <TrialSection panel=&self.panel title="One check with the saved probe" action="try" />
            </form>
            <p class="actions">
                <a href=links::workload(&self.key)>{format!("Back to {}", self.key.name)}</a>
            </p>
        }
        .erased()
    }
}

#[component]
pub(super) fn TrialSection<'a>(
    panel: &'a TrialPanel,
    #[prop(into)] title: String,
    #[prop(into)] action: String,
) -> impl IntoView + use<> {
    let result = panel.result.as_ref().map(|result| match result {
        Ok(trial) => view! { <TrialResult trial /> }.erased(),
        Err(message) => view! { <UnavailableAlert reason=message.clone() /> }.erased(),
    });
    view! {
        <section class="trial" aria-label="Result of Try">
            <h2>{title}</h2>
            <div class="result">{result}</div>
            <p class="outdated callout">"The draft has changed since it was tried. Try it again."</p>
            <PodPicker panel action />
        </section>
    }
    .erased()
}

#[component]
fn PodPicker<'a>(panel: &'a TrialPanel, action: String) -> impl IntoView + use<> {
    let is_chosen = |pod: &String| panel.chosen.as_ref() == Some(pod);
    let offered = panel.pods.iter().enumerate().filter(|(index, pod)| *index < MAX_OFFERED_PODS || is_chosen(pod));
    let options = offered.map(|(_, pod)| {
        view! {
            <option value=pod.clone() selected=is_chosen(pod)>
                {pod.clone()}
            </option>
        }
    });
    let choice = (!panel.pods.is_empty()).then(|| {
        view! {
            <label for="trial-pod">"Pod"</label>
            <select id="trial-pod" name="pod" form=FORM_ID>
                {options.collect_view()}
            </select>
        }
    });
    let verb = if panel.result.is_some() { "Try again" } else { "Try" };
    view! {
        <div class="actions">
            {choice}<button name="action" value=action form=FORM_ID>
                {verb}
            </button>
        </div>
    }
}

#[component]
fn TrialResult<'a>(trial: &'a Trial) -> impl IntoView + use<> {
    let (tone, label, class) = match trial.result {
        Outcome::Passed => (Tone::Good, "passed", "callout good"),
        Outcome::Failed => (Tone::Bad, "failed", "callout bad"),
        Outcome::Errored => (Tone::Risk, "cannot run", "callout risk"),
        Outcome::Inconclusive => (Tone::Unknown, "inconclusive", "callout"),
    };
    let describe_transport = |transport| match transport {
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
        ("Through", trial.transport.map(describe_transport)),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| {
        value.map(|value| {
            view! {
                <dt>{name}</dt>
                <dd>{value}</dd>
            }
        })
    });
    view! {
        <p class=class role="status">
            <Badge tone label />
            " "
            <span>{trial.summary.clone()}</span>
        </p>
        <dl>
            <dt>"Probe"</dt>
            <dd>
                <code>{trial.probe.clone()}</code>
            </dd>
            {facts.collect_view()}
        </dl>
        <TrialOutput trial />
        {trial.notes.iter().map(|note| view! { <p class="aside">{note.clone()}</p> }).collect_view()}
    }
    .erased()
}

#[component]
fn TrialOutput<'a>(trial: &'a Trial) -> impl IntoView + use<> {
    let text = view! { <pre tabindex="0">{trial.body.clone()}</pre> };
    if !trial.checks.is_empty() {
        let checks = trial.checks.iter().map(|check| view! { <CheckItem check /> }).collect_view();
        let both = view! {
            <ul aria-label="Checks">{checks}</ul>
            <details>
                <summary>"As it was sent"</summary>
                {text}
            </details>
        };
        return Some(both.erased());
    }
    let cut = trial
        .truncated
        .then(|| view! { <p class="aside">"There was more. The kubelet reads only the first 10 KiB."</p> });
    (!trial.body.trim().is_empty()).then(|| {
        view! {
            {text}
            {cut}
        }
        .erased()
    })
}

#[component]
fn CheckItem<'a>(check: &'a Check) -> impl IntoView + use<> {
    let (tone, label) = match check.state {
        CheckState::Ok => (Tone::Good, "ok"),
        CheckState::Failed => (Tone::Bad, "failed"),
        CheckState::Excluded => (Tone::Idle, "excluded"),
    };
    let reason = check.reason.clone().map(|reason| {
        view! {
            " "
            <span class="aside">{reason}</span>
        }
    });
    view! {
        <li>
            <Badge tone label />
            " "
            <code>{check.name.clone()}</code>
            {reason}
        </li>
    }
}
