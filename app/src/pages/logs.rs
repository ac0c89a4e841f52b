//! The end of a container's log, where a hook's output shows up too.

use health::Key;
use leptos::prelude::*;

use super::erased::Erase;
use super::parts::{SubpageHeading, UnavailableAlert};
use super::{Frame, Page};
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct LogsPage {
    pub key: Key,
    pub pod: String,
    pub container: String,
    pub previous: bool,
    pub line_limit: u32,
    /// The log, or why there is none.
    pub text: Result<String, String>,
    /// Whether older lines were left out because the log was too large.
    pub truncated: bool,
}

impl Page for LogsPage {
    fn title(&self) -> String {
        format!("Log of {} in {}", self.container, self.pod)
    }

    fn content(&self, _: &Frame) -> AnyView {
        let tab = |previous: bool, text: &'static str| {
            let url = links::logs(&self.key, &self.pod, &self.container, previous);
            view! {
                <a href=url aria-current=(previous == self.previous).then_some("page")>
                    {text}
                </a>
            }
        };
        let log = match &self.text {
            Ok(text) if text.is_empty() => view! { <p class="empty">"The log is empty."</p> }.erased(),
            Ok(text) => view! {
                <div class="log" tabindex="0" role="region" aria-label="Log">
                    <pre>{text.clone()}</pre>
                </div>
            }
            .erased(),
            Err(reason) => view! { <UnavailableAlert reason=reason.clone() /> }.erased(),
        };
        let truncated = self.truncated.then(|| {
            view! {
                <p class="callout">
                    "This log is too large to show whole. These are its newest lines, and older ones were left out."
                </p>
            }
        });
        let note = format!(
            "At most the last {} lines, as of loading this page. A hook's output is here only if it writes to ",
            self.line_limit,
        );
        view! {
            <SubpageHeading key=&self.key title=self.title() />
            <nav class="tabs" aria-label="Logs">
                {tab(false, "Current")}
                {tab(true, "Before the last restart")}
            </nav>
            {truncated}
            {log}
            <p class="aside">{note} <code>"/proc/1/fd/1"</code> "."</p>
        }
        .erased()
    }
}
