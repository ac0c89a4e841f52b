//! An investigation: its progress while it runs, and then its result.

use std::sync::Arc;

use health::investigate::Step;
use health::probe_check::{Outcome, Transport};
use health::text::words;
use health::view::{Detail, Investigation, LogExcerpt};
use health::{Field, Key, Setting, Time};
use leptos::prelude::*;

use super::badge::{Badge, Tone};
use super::diagnosis::{DiagnosisCard, Investigated, Showing};
use super::erased::Erase;
use super::parts::SubpageHeading;
use super::{Frame, Page, in_scope};
use crate::links;
use crate::prose::Prose;
use crate::site::Site;

const LOOPBACK_NOTE: &str =
    "A command for `127.0.0.1` needs `kubectl port-forward` to the pod. Run the others on a node, or in another pod.";

#[derive(Clone, Debug, PartialEq)]
pub struct InvestigationPage {
    pub detail: Arc<Detail>,
    pub stage: InvestigationStage,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InvestigationStage {
    /// It holds the last investigation, if one is kept.
    Idle(Option<Investigation>),
    Running,
}

/// A part of the page that is sent after its opening. The style sheet hides the progress once the result has arrived.
pub enum InvestigationPiece {
    Waiting(String),
    Checked(Step),
    Finished(Investigation, Arc<Detail>),
    Failed(String),
}

impl Page for InvestigationPage {
    fn title(&self) -> String {
        format!("Investigate {}", self.detail.key.name)
    }

    fn may_stay_in_history(&self) -> bool {
        // A fix can hold a credential if a setting of the workload does.
        let containers = self.detail.containers.iter();
        let settings = containers.flat_map(|container| Field::OF_CONTAINER.map(|field| container.setting(field)));
        !settings.flatten().any(Setting::holds_credential)
    }

    fn address(&self) -> Option<String> {
        (self.stage == InvestigationStage::Running).then(|| links::investigation(&self.detail.key))
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let key = &self.detail.key;
        let body = match &self.stage {
            InvestigationStage::Idle(Some(found)) => {
                view! { <Outcomes found detail=&self.detail now=frame.now /> }.erased()
            }
            InvestigationStage::Running => view! {
                <p class="callout under-way" role="status">
                    <Badge tone=Tone::Pending label="investigating" />
                    " "
                    <a href=links::workload(key)>"Cancel"</a>
                </p>
            }
            .erased(),
            InvestigationStage::Idle(None) => view! {
                <p>"An investigation sends a few requests to one failing pod, with your rights. It changes nothing."</p>
                <Buttons key pod=None text="Investigate" />
            }
            .erased(),
        };
        view! {
            <SubpageHeading key title=self.title() />
            {body}
        }
        .erased()
    }
}

impl InvestigationPiece {
    pub fn render(&self, site: &Site, key: &Key, now: Time) -> String {
        in_scope(site, || match self {
            InvestigationPiece::Waiting(text) => view! {
                <p class="under-way">
                    <Prose text />
                </p>
            }
            .to_html(),
            InvestigationPiece::Checked(step) => view! {
                <p class="under-way">
                    <code>{step.command.clone()}</code>
                    " "
                    <Prose text=&step.summary />
                </p>
            }
            .to_html(),
            InvestigationPiece::Finished(found, detail) => view! { <Outcomes found detail now /> }.to_html(),
            InvestigationPiece::Failed(message) => view! {
                <div id="investigation">
                    <p class="callout risk" role="alert">
                        {message.clone()}
                    </p>
                    <Buttons key pod=None text="Investigate again" />
                </div>
            }
            .to_html(),
        })
    }
}

#[component]
fn Outcomes<'a>(found: &'a Investigation, detail: &'a Detail, now: Time) -> impl IntoView + use<> {
    let (sent, unsent): (Vec<&Step>, Vec<&Step>) = found.checks.iter().partition(|step| step.command.is_some());
    let obstacles = unsent.iter().map(|step| {
        view! {
            <p class="callout" role="status">
                <Prose text=&step.summary />
            </p>
        }
    });
    let cards = found
        .diagnoses
        .iter()
        .map(|diagnosis| view! { <DiagnosisCard detail diagnosis showing=Showing::Investigation now /> });
    let has_doubt = detail.service_doubts().next().is_some();
    let nothing = match (found.checks.is_empty(), found.diagnoses.is_empty()) {
        (true, true) if has_doubt => Some("A Service may not reach these pods, and no request can test that."),
        (true, true) => Some("No problem found."),
        (true, false) => Some("No probe is failing, so no request was sent."),
        (false, true) if has_doubt && unsent.is_empty() => {
            Some("The checks did not find the port of the Service closed. Any answer shows that a port is open.")
        }
        (false, _) => None,
    };
    let nothing = nothing.map(|text| view! { <p class="callout">{text}</p> });
    let pod = found.investigated.as_ref().map(|origin| &origin.pod).or(found.logs.first().map(|log| &log.pod)).cloned();
    let origin = found.investigated.as_ref().map(|origin| {
        view! {
            <p class="aside">
                <Investigated origin now />
            </p>
        }
    });
    view! {
        <div id="investigation">
            {origin} {obstacles.collect_view()} {nothing} <div id="diagnoses" role="region" aria-label="Diagnoses">
                {cards.collect_view()}
            </div> <div class="checks-and-logs">
                <Checks steps=&sent />
                <div>{found.logs.iter().map(|log| view! { <LogTail key=&detail.key log /> }).collect_view()}</div>
            </div> <Buttons key=&detail.key pod text="Investigate again" />
        </div>
    }
    .erased()
}

#[component]
fn Checks<'a>(steps: &'a [&'a Step]) -> impl IntoView + use<> {
    let title = format!("{} on {}", words::count(u32::try_from(steps.len()).ok()?, "check"), steps.first()?.pod);
    let uses_loopback = steps.iter().any(|step| step.transport == Some(Transport::PortForward));
    let section = view! {
        <section aria-label="Checks">
            <h2>{title}</h2>
            <ol class="moments">{steps.iter().map(|step| view! { <CheckLine step /> }).collect_view()}</ol>
            {uses_loopback
                .then(|| {
                    view! {
                        <p class="aside">
                            <Prose text=LOOPBACK_NOTE />
                        </p>
                    }
                })}
        </section>
    };
    Some(section.erased())
}

#[component]
fn CheckLine<'a>(step: &'a Step) -> impl IntoView + use<> {
    let (tone, label) = match step.result {
        Outcome::Passed => (Tone::Good, "passed"),
        Outcome::Failed | Outcome::Errored => (Tone::Idle, "failed"),
        Outcome::Inconclusive => (Tone::Unknown, "unclear"),
    };
    // The body of a 404 only repeats its status.
    let body = (!step.body.trim().is_empty()).then(|| {
        view! {
            <details open=step.status != Some(404)>
                <summary>"Body"</summary>
                <pre tabindex="0">{step.body.clone()}</pre>
            </details>
        }
    });
    view! {
        <li>
            <Badge tone label />
            <div>
                <code>{step.command.clone()}</code>
                <small>{format!("{}: {}", step.purpose, step.summary)}</small>
                {body}
            </div>
        </li>
    }
    .erased()
}

#[component]
fn LogTail<'a>(key: &'a Key, log: &'a LogExcerpt) -> impl IntoView + use<> {
    let when = if log.previous { ", before its last restart" } else { "" };
    let text = match log.text.as_deref() {
        Some("") => view! { <p class="aside">"The log is empty."</p> }.erased(),
        Some(text) => view! {
            <pre tabindex="0">{text.to_owned()}</pre>
            <a href=links::logs(key, &log.pod, &log.container, log.previous)>"Read more of the log"</a>
        }
        .erased(),
        None => view! { <p class="aside">{log.error.clone()}</p> }.erased(),
    };
    view! {
        <section aria-label=format!("Log of {}", log.container)>
            <h2>"Log of " <code>{log.container.clone()}</code> {when}</h2>
            {text}
        </section>
    }
    .erased()
}

#[component]
fn Buttons<'a>(key: &'a Key, pod: Option<String>, text: &'static str) -> impl IntoView + use<> {
    view! {
        <form class="actions" method="post" action=links::investigation(key)>
            {pod.map(|pod| view! { <input type="hidden" name="pod" value=pod /> })}
            <button>{text}</button>
            <a href=links::workload(key)>{format!("Back to {}", key.name)}</a>
        </form>
    }
    .erased()
}
