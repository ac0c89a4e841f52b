//! The lists of a form: a command's arguments, and HTTP headers.

use health::edit::RowAction;
use health::redact;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

use super::State;
use super::inputs::{message, textarea};

pub fn arguments(state: State) -> AnyView {
    let rows = move || {
        let layout = state.layout.get();
        let mut arguments = state.draft.read_untracked().arguments.clone();
        if arguments.is_empty() {
            arguments.push(String::new());
        }
        let masked = redact::command(&arguments);
        let rows = arguments.into_iter().zip(masked).enumerate();
        rows.map(|(row, (text, masked))| (layout, row, text != masked, text)).collect::<Vec<_>>()
    };
    let draw = move |(_, row, secret, text): (u32, usize, bool, String)| {
        let label = if row == 0 { "Program".to_owned() } else { format!("Argument {row}") };
        view! {
            <li>
                <span class="ordinal" aria-hidden="true">{label.clone()}</span>
                {textarea("argument", label.clone(), &text, secret)}
                {button(state, format!("remove-argument:{row}"), "Remove", format!("Remove {}", label.to_lowercase()))}
            </li>
        }
    };
    view! {
        <fieldset class="rows arguments" data-for="exec">
            <legend>"Command"</legend>
            <ol><For each=rows key=|row| (row.0, row.1) children=draw /></ol>
            {message(state, "command".to_owned(), "One argument to a box, with no quotes around it. For a shell, give sh as the program, then -c, then the script.")}
            {button(state, "add-argument".to_owned(), "Add argument", "Add argument".to_owned())}
        </fieldset>
    }
    .into_any()
}

pub fn headers(state: State) -> AnyView {
    let rows = move || {
        let layout = state.layout.get();
        let headers = state.draft.read_untracked().headers.clone();
        headers.into_iter().enumerate().map(|(row, header)| (layout, row, header)).collect::<Vec<_>>()
    };
    let draw = move |(_, row, (name, value)): (u32, usize, (String, String))| {
        let (number, input) = (row + 1, format!("header-{row}"));
        let (described_by, checked) = (format!("{input}-message"), input.clone());
        let secret = redact::header_value(&name, &value) != value;
        view! {
            <li>
                <input
                    name="header-name"
                    value=name
                    placeholder="Name"
                    spellcheck="false"
                    aria-label=format!("Header {number} name")
                    aria-describedby=described_by
                    aria-invalid=move || state.problem(&checked).map(|_| "true")
                />
                <input name="header-value" value=value placeholder="Value" class:secret=secret spellcheck="false" aria-label=format!("Header {number} value") />
                {button(state, format!("remove-header:{row}"), "Remove", format!("Remove header {number}"))}
                {message(state, input, "")}
            </li>
        }
    };
    view! {
        <fieldset class="rows headers" data-for="httpGet">
            <legend>"Headers"</legend>
            <ol><For each=rows key=|row| (row.0, row.1) children=draw /></ol>
            {button(state, "add-header".to_owned(), "Add header", "Add header".to_owned())}
        </fieldset>
    }
    .into_any()
}

/// Without wasm it submits the form, and the server draws the draft again with the row added or removed.
fn button(state: State, action: String, text: &'static str, label: String) -> AnyView {
    let parsed = RowAction::parse(&action);
    let press = move |event: MouseEvent| {
        event.prevent_default();
        let Some(action) = parsed else { return };
        state.act(action);
        #[cfg(feature = "hydrate")]
        request_animation_frame(move || {
            crate::browser::focus_last(match action {
                RowAction::AddArgument => "[name=argument]",
                RowAction::AddHeader => "[name=header-name]",
                RowAction::RemoveArgument(_) => "[value=add-argument]",
                RowAction::RemoveHeader(_) => "[value=add-header]",
            });
        });
    };
    view! { <button class="quiet" name="action" value=action aria-label=label on:click=press>{text}</button> }
        .into_any()
}
