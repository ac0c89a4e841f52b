//! The inputs of one setting. Among all settings, they are in a section that folds.

use health::edit::{Sheet, WANTED_INPUT};
use health::{Change, Field};
use leptos::prelude::*;

use super::State;
use super::handler::HandlerFields;
use super::timing::TimingFields;

/// How the draft of a setting differs from what is stored.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Invalid,
    Added,
    Removed,
    Changed,
    Unchanged,
    Absent,
}

impl Standing {
    fn class_and_label(self) -> (&'static str, &'static str) {
        match self {
            Standing::Invalid => ("state bad", "not valid"),
            Standing::Added => ("state pending", "added"),
            Standing::Removed => ("state pending", "removed"),
            Standing::Changed => ("state pending", "changed"),
            Standing::Unchanged => ("aside", "unchanged"),
            Standing::Absent => ("aside", "none"),
        }
    }
}

#[component]
pub(super) fn SettingSection(state: State, changes: Memo<Vec<Change>>, is_unfolded: bool) -> impl IntoView {
    let field = state.field();
    let inputs = view! {
        {field.has_handler().then(|| view! { <HandlerFields state /> })}
        <TimingFields state />
    };
    if state.is_single {
        let wanted =
            field.has_handler().then(|| view! { <input type="hidden" name=state.name(WANTED_INPUT) value="on" /> });
        return (wanted, inputs).into_any();
    }
    let (container, is_stored) = state.form.with_value(|form| (form.container.clone(), !form.from.is_null()));
    let subject = field.subject(container.as_deref());
    let standing = Memo::new(move |_| {
        let changes = changes.read();
        match changes.iter().find(|change| change.field == field && change.container == container) {
            _ if !state.problems.read().is_empty() => Standing::Invalid,
            Some(change) if change.from.is_null() => Standing::Added,
            Some(change) if change.to.is_null() => Standing::Removed,
            Some(_) => Standing::Changed,
            None if is_stored || field == Field::Grace => Standing::Unchanged,
            None => Standing::Absent,
        }
    });
    // A draft that is restored after a reload unfolds its section. Only the user folds one.
    let is_open = Memo::new(move |was_open| {
        is_unfolded || was_open == Some(&true) || !matches!(standing.get(), Standing::Unchanged | Standing::Absent)
    });
    let switch = field.has_handler().then(|| {
        view! {
            <label class="wanted">
                <input type="checkbox" name=state.name(WANTED_INPUT) checked=!state.initial(WANTED_INPUT).is_empty() />
                {format!("Use a {}", field.label())}
            </label>
        }
    });
    let try_button = field.probe().map(|_| {
        view! {
            <p class="try">
                <TryButton place=state.place />
            </p>
        }
    });
    view! {
        <details class="setting" aria-label=subject.clone() open=is_open>
            <summary>
                <b>{subject.clone()}</b>
                <span class=move || {
                    standing.get().class_and_label().0
                }>{move || standing.get().class_and_label().1}</span>
            </summary>
            {switch}
            <div class="inputs">{inputs} {try_button}</div>
        </details>
    }
    .into_any()
}

#[component]
pub(super) fn TryButton(place: usize) -> impl IntoView {
    view! {
        <button name="action" value=Sheet::name(place, "try")>
            "Try on a pod"
        </button>
    }
}
