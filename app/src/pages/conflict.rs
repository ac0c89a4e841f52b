//! The page for an edit that collided with someone else's.

use std::collections::HashSet;

use health::edit::{Conflict, rebase};
use health::{Change, Key, redact};
use leptos::prelude::*;
use serde_json::Value;

use super::credentials::Secret;
use super::erased::Erase;
use super::parts::{ChangesInput, SubpageHeading, capitalised};
use super::{Frame, Page};
use crate::links;

/// The name of the box that leaves one change out. Its value is the place of that change.
pub const KEEP_THEIRS_INPUT: &str = "theirs";

/// Someone else changed some of the same settings. Nothing was written, and the user's changes are kept.
#[derive(Clone, Debug, PartialEq)]
pub struct ConflictPage {
    pub key: Key,
    pub changes: Vec<Change>,
    pub conflicts: Vec<Conflict>,
}

impl Page for ConflictPage {
    fn title(&self) -> String {
        match self.conflicts.as_slice() {
            [only] => format!("Someone else changed the {}", only.change.subject()),
            several => format!("Someone else changed {} of these settings", several.len()),
        }
    }

    fn may_stay_in_history(&self) -> bool {
        !self.changes.iter().any(Change::holds_credential)
            && self.conflicts.iter().all(|conflict| redact::setting(&conflict.stored) == conflict.stored)
    }

    fn address(&self) -> Option<String> {
        Some(links::workload(&self.key))
    }

    fn content(&self, _: &Frame) -> AnyView {
        let Self { key, changes, conflicts } = self;
        let conflict_at = |place: usize| conflicts.iter().find(|conflict| conflict.place == place);
        let carry_over = |(place, change): (usize, &Change)| {
            conflict_at(place).map_or_else(|| change.clone(), |conflict| rebase(change, &conflict.stored))
        };
        let rebased: Vec<Change> = changes.iter().enumerate().map(carry_over).collect();
        let is_own = |(place, change): &(usize, &Change)| conflict_at(*place).is_none() && change.from != change.to;
        let others: Vec<Change> = changes.iter().enumerate().filter(is_own).map(|(_, change)| change.clone()).collect();
        let kept = (!others.is_empty()).then(|| {
            let subjects = Vec::from_iter(others.iter().map(Change::subject)).join(", ");
            view! { <p>{format!("Your other changes are kept, whichever you choose: {subjects}.")}</p> }
        });
        let keep_theirs = match others.is_empty() {
            true => view! { <a href=links::workload(key)>"Keep theirs"</a> }.erased(),
            false => view! {
                <button form="keep-theirs" name="action" value="review">
                    "Keep theirs"
                </button>
            }
            .erased(),
        };
        let is_one_of_several = conflicts.len() > 1;
        let sections = conflicts.iter().map(|conflict| view! { <Versions conflict is_one_of_several /> });
        view! {
            <SubpageHeading key title=self.title() />
            <p class="callout bad" role="alert">
                "Nothing was saved. You can lay your change over theirs and review the result, or keep theirs. The marked lines differ from what you started from."
            </p>
            <form method="post" action=links::workload(key)>
                <ChangesInput changes=&rebased />
                {sections.collect_view()}
                {kept}
                <div class="actions">
                    <button class="primary" name="action" value="review">
                        "Review mine on top of theirs"
                    </button>
                    <button formaction=links::editor(key) name="action" value="reopen">
                        "Edit in the form"
                    </button>
                    {keep_theirs}
                </div>
            </form>
            <form id="keep-theirs" method="post" action=links::workload(key)>
                <ChangesInput changes=&others />
            </form>
        }
        .erased()
    }
}

#[component]
fn Versions<'a>(conflict: &'a Conflict, is_one_of_several: bool) -> impl IntoView + use<> {
    let Conflict { place, change, stored } = conflict;
    let plain = [change.from.clone(), stored.clone(), change.to.clone()];
    let masked = plain.each_ref().map(redact::setting);
    let subject = change.subject();
    let choice = is_one_of_several.then(|| {
        view! {
            <label class="wanted">
                <input type="checkbox" name=KEEP_THEIRS_INPUT value=place.to_string() />
                {format!("Leave the {subject} as it is stored now")}
            </label>
        }
    });
    view! {
        <div class="conflict" role="group" aria-label=subject.clone()>
            {is_one_of_several.then(|| view! { <h2>{capitalised(&subject)}</h2> })}
            <Secret stored=&plain masked=&masked let:versions>
                <Columns versions />
            </Secret>
            {choice}
        </div>
    }
}

#[component]
fn Columns<'a>(versions: &'a [Value; 3]) -> impl IntoView + use<> {
    let texts =
        versions.each_ref().map(|value| if value.is_null() { "not set".to_owned() } else { format!("{value:#}") });
    let [original, theirs, mine] =
        texts.each_ref().map(|text| HashSet::<&str>::from_iter(text.lines().map(without_comma)));
    let in_both: HashSet<&str> = theirs.intersection(&mine).copied().collect();
    let columns = [("You started from", &in_both), ("Stored now", &original), ("Yours", &original)];
    let column = |((title, unchanged), text): ((&'static str, &HashSet<&str>), &String)| {
        let line = |line: &str| match unchanged.contains(without_comma(line)) {
            true => format!("{line}\n").erased(),
            false => view! { <mark>{format!("{line}\n")}</mark> }.erased(),
        };
        view! {
            <section>
                <h2>{title}</h2>
                <pre tabindex="0">{text.lines().map(line).collect_view()}</pre>
            </section>
        }
    };
    view! { <div class="columns">{columns.into_iter().zip(&texts).map(column).collect_view()}</div> }
}

fn without_comma(line: &str) -> &str {
    line.trim_end_matches(',')
}
