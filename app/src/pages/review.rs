//! The step between a form and a write: what will change, and what that does to pods.

use health::edit::{Effect, Form, rebase};
use health::rules::Finding;
use health::text::words;
use health::view::Source;
use health::view::review::Review;
use health::{Change, Key, redact};
use leptos::prelude::*;
use serde_json::Value;

use super::parts::{LONGEST_SHOWN, changes_input, command_block, secret, subpage_heading};
use super::{Frame, Page, repository};
use crate::findings::finding;
use crate::links;

const PODS_NAMED: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewPage {
    pub key: Key,
    /// As they were asked for.
    pub changes: Vec<Change>,
    /// The dry run, or why there is none.
    pub review: Result<Review, String>,
    /// Why the user sees it again in place of a result.
    pub alert: Option<String>,
}

impl Page for ReviewPage {
    fn title(&self) -> String {
        format!("Review the change to {}", self.key.name)
    }

    fn may_stay_in_history(&self) -> bool {
        self.review.is_ok() && self.alert.is_none() && self.changes.iter().all(|change| change.redacted() == *change)
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let alert = self.alert.as_ref().or(self.review.as_ref().err());
        let (body, go_on) = match &self.review {
            Ok(review) if review.patch.is_empty() => (
                view! { <p class="callout">"Nothing would change: the cluster already stores exactly this."</p> }
                    .into_any(),
                None,
            ),
            Ok(review) => (details(review), Some(("apply", format!("Apply to {}", frame.status.name)))),
            Err(_) => (().into_any(), Some(("review", "Review again".to_owned()))),
        };
        let back = Form::can_reopen(&self.changes).then(|| {
            view! { <button formaction=links::editor(&self.key) formnovalidate name="action" value="reopen">"Edit in the form"</button> }
        });
        let command = self.review.as_ref().ok().filter(|review| !review.patch.is_empty()).map(|review| {
            view! {
                {repository::exports(&review.text, &review.masked, review.management.is_some())}
                {repository::commands(&review.text, &review.masked)}
            }
        });
        view! {
            {subpage_heading(&self.key, "Review the change".to_owned())}
            {alert.map(|text| view! { <p class="callout bad" role="alert">{text.clone()}</p> })}
            <form method="post" action=links::workload(&self.key) class="review">
                {changes_input(&self.changes)}
                {body}
                <div class="actions">
                    {go_on.map(|(action, text)| view! { <button class="primary" name="action" value=action>{text}</button> })}
                    {back}
                    <a href=links::workload(&self.key)>"Cancel"</a>
                </div>
                {command}
            </form>
        }
        .into_any()
    }
}

fn details(review: &Review) -> AnyView {
    let warnings = review.warnings.iter().cloned();
    view! {
        <input type="hidden" name="template" value=review.token.clone() />
        <section>
            <h2>"What changes"</h2>
            {secret(review.text.diff.as_str(), review.masked.diff.as_str(), diff)}
            <p class="aside">"The API server accepted this in a dry run. Nothing is saved yet."</p>
            {warnings.map(|warning| view! { <p class="callout risk">{warning}</p> }).collect_view()}
            {review.management.as_ref().map(repository::verdict)}
            {review.controlled_by.as_ref().map(acknowledge_controller)}
            {review.blocks_deploy.as_deref().map(acknowledge_blocked_deploy)}
        </section>
        {findings(&review.findings)}
        {effect(&review.effect)}
    }
    .into_any()
}

fn findings(brought: &[Finding]) -> Option<AnyView> {
    let lines = brought.iter().map(|it| finding(it, ().into_any(), ().into_any())).collect_view();
    (!brought.is_empty()).then(|| {
        view! { <section id="findings"><h2>"Findings that this change brings"</h2><ul class="findings">{lines}</ul></section> }
            .into_any()
    })
}

fn acknowledge_blocked_deploy(reason: &str) -> AnyView {
    view! {
        <div id="blocks-deploy" class="callout bad">
            <p><strong>"This change blocks the next deploy"</strong></p>
            <p>{reason.to_owned()}</p>
            <label class="acknowledge">
                <input type="checkbox" name="blocks-deploy" value="accepted" required />
                "I accept that the next deploy may fail until this edit is undone."
            </label>
        </div>
    }
    .into_any()
}

fn acknowledge_controller(controller: &Source) -> AnyView {
    view! {
        <label class="callout risk acknowledge">
            <input type="checkbox" name="controller" value="accepted" required />
            {format!("I understand that the {} {} may undo this change.", controller.kind, controller.name)}
        </label>
    }
    .into_any()
}

pub(super) fn diff(text: &str) -> AnyView {
    if text.is_empty() {
        return view! { <p class="callout">"Only hidden values change. Reveal the credentials to see them."</p> }
            .into_any();
    }
    let line = |line: &str| match (line.strip_prefix("--- "), line.chars().next()) {
        (Some(setting), _) => view! { <b>{setting.to_owned()}</b> }.into_any(),
        (_, Some('+')) => view! { <ins>{line.to_owned()}</ins> }.into_any(),
        (_, Some('-')) => view! { <del>{line.to_owned()}</del> }.into_any(),
        _ => view! { <span>{words::shorten(line, LONGEST_SHOWN)}</span> }.into_any(),
    };
    let lines = text.lines().filter(|line| !line.starts_with("+++ ") && !line.starts_with("@@"));
    view! { <pre class="diff" tabindex="0">{lines.map(line).collect_view()}</pre> }.into_any()
}

fn effect(effect: &Effect) -> AnyView {
    let mut pods = effect.replaces.iter().take(PODS_NAMED).cloned().collect::<Vec<_>>().join(", ");
    if effect.replaces.len() > PODS_NAMED {
        pods += &format!(" and {} more", effect.replaces.len() - PODS_NAMED);
    }
    let stuck = effect.stuck.as_ref().map(|stuck| {
        view! { <div class="callout risk"><p>{stuck.summary.clone()}</p>{command_block(&stuck.command, &stuck.command)}</div> }
    });
    let acknowledgement = effect.outage.then(|| {
        view! {
            <label class="callout bad acknowledge">
                <input type="checkbox" name="outage" value="accepted" required />
                "I accept that this workload may serve nothing until a new pod is ready."
            </label>
        }
    });
    view! {
        <section>
            <h2>"What happens to its pods"</h2>
            <p>{effect.summary.clone()}</p>
            {(!pods.is_empty()).then(|| view! { <p class="aside">{format!("Replaced: {pods}")}</p> })}
            {stuck}
            {acknowledgement}
        </section>
    }
    .into_any()
}

/// Someone else changed the same setting. Nothing was written, and the user's change is kept.
#[derive(Clone, Debug, PartialEq)]
pub struct ConflictPage {
    pub key: Key,
    pub changes: Vec<Change>,
    pub conflicting: Change,
    pub stored: Value,
}

impl Page for ConflictPage {
    fn title(&self) -> String {
        format!("Someone else changed the {}", self.conflicting.subject())
    }

    fn content(&self, _: &Frame) -> AnyView {
        let carry_over =
            |change: &Change| if *change == self.conflicting { rebase(change, &self.stored) } else { change.clone() };
        let rebased: Vec<Change> = self.changes.iter().map(carry_over).collect();
        let values = [
            ("You started from", &self.conflicting.from),
            ("Stored now", &self.stored),
            ("Yours", &self.conflicting.to),
        ];
        let columns = values.map(|(title, value)| {
            view! { <section><h2>{title}</h2>{secret(value, &redact::setting(value), json_block)}</section> }
        });
        let edit = Form::can_reopen(&rebased).then(|| {
            view! { <button formaction=links::editor(&self.key) name="action" value="reopen">"Edit in the form"</button> }
        });
        view! {
            {subpage_heading(&self.key, self.title())}
            <p class="callout bad" role="alert">"Nothing was saved. You can lay your change over theirs and review the result, or keep theirs."</p>
            <div class="columns">{columns}</div>
            <form method="post" action=links::workload(&self.key) class="actions">
                {changes_input(&rebased)}
                <button class="primary" name="action" value="review">"Review mine on top of theirs"</button>
                {edit}
                <a href=links::workload(&self.key)>"Keep theirs"</a>
            </form>
        }
        .into_any()
    }
}

fn json_block(value: &Value) -> AnyView {
    let text = if value.is_null() { "not set".to_owned() } else { format!("{value:#}") };
    view! { <pre tabindex="0">{text}</pre> }.into_any()
}
