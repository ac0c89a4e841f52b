//! The links and buttons at the foot of a setting's card.

use health::view::Access;
use health::{Change, Field, Handler, Setting};
use leptos::prelude::*;
use serde_json::Value;

use super::Card;
use crate::links;
use crate::pages::erased::Erase;
use crate::pages::parts::ReviewButton;

#[component]
pub(super) fn CardFooter<'a>(card: Card<'a>, editable: bool) -> impl IntoView + use<> {
    if editable && card.unsupported_reason().is_none() {
        return view! { <EditFooter card /> }.erased();
    }
    // Trying a probe takes other rights than editing it.
    can_try(card)
        .then(|| {
            view! {
                <footer>
                    <TryButton card />
                </footer>
            }
        })
        .erased()
}

#[component]
fn EditFooter<'a>(card: Card<'a>) -> impl IntoView + use<> {
    let key = &card.detail.key;
    let field = card.field;
    let container = field.is_of_container().then_some(card.container.name.as_str());
    let stored = card.setting().filter(|_| !card.is_injected());
    let from = Setting::value_of(stored);
    let removal = Change { container: container.map(str::to_owned), field, from, to: Value::Null };
    let subject = removal.subject();
    let verb = if stored.is_some() || field == Field::Grace { "Edit" } else { "Add" };
    let remove = (stored.is_some() && field.is_of_container()).then(|| {
        let changes = [removal];
        let label = format!("Remove the {subject}");
        view! { <ReviewButton key changes=&changes text="Remove" label class="quiet" /> }
    });
    view! {
        <footer>
            <a href=links::edit(key, container, field, None) aria-label=format!("{verb} the {subject}")>
                {verb}
            </a>
            {can_try(card).then(|| view! { <TryButton card /> })}
            <CopyMenu card subject=&subject />
            {remove}
        </footer>
    }
}

/// A saved probe can be tried if there is a pod to try it on.
fn can_try(Card { detail, container, field }: Card) -> bool {
    let mut in_pods = detail.pods.iter().flat_map(|pod| &pod.containers).filter(|other| other.name == container.name);
    // A container that is between restarts counts too, or the button would come and go.
    field.probe().is_some()
        && container.setting(field).is_some()
        && detail.access != Access::ReadOnly
        && in_pods.any(|container| container.running_since.is_some() || container.restarts > 0)
}

#[component]
fn TryButton<'a>(card: Card<'a>) -> impl IntoView + use<> {
    let Card { detail, container, field } = card;
    let label = format!("Try the {} of {}", field.label(), container.name);
    view! {
        <form method="post" action=links::trial(&detail.key, &container.name, field) class="inline">
            <button class="quiet" aria-label=label>
                "Try"
            </button>
        </form>
    }
}

#[component]
fn CopyMenu<'a>(card: Card<'a>, subject: &'a str) -> impl IntoView + use<> {
    let Card { detail, container, field } = card;
    container.setting(field).filter(|setting| field.has_handler() && *setting.handler() != Handler::Unknown)?;
    let alike =
        Field::OF_CONTAINER.into_iter().filter(|other| other.has_handler() && other.is_hook() == field.is_hook());
    let source = (container.name.as_str(), field);
    let targets =
        detail.containers.iter().flat_map(|container| alike.clone().map(|field| (container.name.as_str(), field)));
    let link = |(container, field): (&str, Field)| {
        let url = links::edit(&detail.key, Some(container), field, Some(source));
        view! {
            <li>
                <a href=url>{format!("To the {} of {container}", field.label())}</a>
            </li>
        }
    };
    let is_supported =
        |(container, field): &(&str, Field)| detail.limits.reason(Some(container), *field, None).is_none();
    let links = targets.filter(|target| *target != source).filter(is_supported).map(link).collect_view();
    Some(view! {
        <details class="menu">
            <summary aria-label=format!("Copy the {subject}")>"Copy"</summary>
            <ul>{links}</ul>
        </details>
    })
}
