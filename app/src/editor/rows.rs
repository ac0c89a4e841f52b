//! The lists of a form: a command's arguments, and HTTP headers.

use health::edit::RowAction;
use health::redact;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

use super::State;
use super::inputs::{InputMessage, TextArea};

const ARGUMENTS_HINT: &str = "One argument to a box, with no quotes around it. \
                              For a shell, give sh as the program, then -c, then the script.";

#[component]
pub(super) fn ArgumentRows(state: State) -> impl IntoView {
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
    let render_row = move |(_, row, secret, text): (u32, usize, bool, String)| {
        let label = if row == 0 { "Program".to_owned() } else { format!("Argument {row}") };
        view! {
            <li>
                <span class="ordinal" aria-hidden="true">
                    {label.clone()}
                </span>
                <TextArea name=state.name("argument") label=label.clone() text=&text secret />
                <RowButton
                    state
                    action=format!("remove-argument:{row}")
                    text="Remove"
                    label=format!("Remove {}", label.to_lowercase())
                />
            </li>
        }
    };
    view! {
        <fieldset class="rows arguments" data-for="exec">
            <legend>"Command"</legend>
            <ol>
                <For each=rows key=|row| (row.0, row.1) children=render_row />
            </ol>
            <InputMessage state input="command" hint=ARGUMENTS_HINT />
            <RowButton state action="add-argument" text="Add argument" label="Add argument" />
        </fieldset>
    }
    .into_any()
}

#[component]
pub(super) fn HeaderRows(state: State) -> impl IntoView {
    let rows = move || {
        let layout = state.layout.get();
        let headers = state.draft.read_untracked().headers.clone();
        headers.into_iter().enumerate().map(|(row, header)| (layout, row, header)).collect::<Vec<_>>()
    };
    let render_row = move |(_, row, (name, value)): (u32, usize, (String, String))| {
        let number = row + 1;
        let input = format!("header-{row}");
        let described_by = state.name(&input) + "-message";
        let problem_path = input.clone();
        let secret = redact::header_value(&name, &value) != value;
        view! {
            <li>
                <input
                    name=state.name("header-name")
                    value=name
                    placeholder="Name"
                    spellcheck="false"
                    aria-label=format!("Header {number} name")
                    aria-describedby=described_by
                    aria-invalid=move || state.problem(&problem_path).map(|_| "true")
                />
                <input
                    name=state.name("header-value")
                    value=value
                    placeholder="Value"
                    class:secret=secret
                    spellcheck="false"
                    aria-label=format!("Header {number} value")
                />
                <RowButton
                    state
                    action=format!("remove-header:{row}")
                    text="Remove"
                    label=format!("Remove header {number}")
                />
                <InputMessage state input />
            </li>
        }
    };
    view! {
        <fieldset class="rows headers" data-for="httpGet">
            <legend>"Headers"</legend>
            <ol>
                <For each=rows key=|row| (row.0, row.1) children=render_row />
            </ol>
            <RowButton state action="add-header" text="Add header" label="Add header" />
        </fieldset>
    }
    .into_any()
}

/// Without wasm, this button submits the form, and the server draws the draft again with the row added or removed.
#[component]
fn RowButton(
    state: State,
    #[prop(into)] action: String,
    text: &'static str,
    #[prop(into)] label: String,
) -> impl IntoView {
    let parsed = RowAction::parse(&action);
    let on_click = move |event: MouseEvent| {
        event.prevent_default();
        let Some(action) = parsed else { return };
        state.act(action);
        #[cfg(feature = "hydrate")]
        request_animation_frame(move || {
            let (attribute, name) = match action {
                RowAction::AddArgument => ("name", "argument"),
                RowAction::AddHeader => ("name", "header-name"),
                RowAction::RemoveArgument(_) => ("value", "add-argument"),
                RowAction::RemoveHeader(_) => ("value", "add-header"),
            };
            crate::browser::focus_last(&format!("[{attribute}='{}']", state.name(name)));
        });
    };
    view! {
        <button class="quiet" name="action" value=state.name(&action) aria-label=label on:click=on_click>
            {text}
        </button>
    }
}
