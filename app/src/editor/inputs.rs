//! Inputs with their labels and messages.

use health::edit::POD_GRACE_PATH;
use health::redact;
use leptos::prelude::*;

use super::State;

#[derive(Clone, Default)]
pub struct Input {
    pub name: &'static str,
    pub label: &'static str,
    pub placeholder: String,
    pub hint: &'static str,
    pub unit: &'static str,
    pub numeric: bool,
    /// Values to offer, which the user may ignore.
    pub choices: Vec<String>,
}

pub fn input(state: State, input: Input) -> AnyView {
    let Input { name, label, placeholder, hint, unit, numeric, choices } = input;
    let value = state.initial(name);
    // One that holds a value stays open, so that it can be cleared. The pod's grace period is only shown.
    let disabled = state.barred(name).is_some() && (value.is_empty() || name == POD_GRACE_PATH);
    let list = (!choices.is_empty()).then(|| format!("{name}-choices"));
    let offers = list.clone().map(|id| {
        view! { <datalist id=id>{choices.into_iter().map(|choice| view! { <option value=choice></option> }).collect_view()}</datalist> }
    });
    view! {
        <div class="field" class:number=numeric>
            <label for=name>{label}</label>
            <span class="control">
                <input
                    id=name
                    name=name
                    class:secret=redact::text(&value) != value
                    value=value
                    placeholder=placeholder
                    list=list
                    disabled=disabled
                    inputmode=numeric.then_some("numeric")
                    spellcheck="false"
                    autocapitalize="none"
                    aria-describedby=format!("{name}-message")
                    aria-invalid=move || state.problem(name).map(|_| "true")
                />
                {(!unit.is_empty()).then(|| view! { <span class="unit">{unit}</span> })}
            </span>
            {offers}
            {message(state, name.to_owned(), hint)}
        </div>
    }
    .into_any()
}

/// The problem with an input if it has one, and otherwise its hint.
pub fn message(state: State, input: String, hint: &'static str) -> AnyView {
    let id = format!("{input}-message");
    let look = Memo::new(move |_| {
        let of_port = || state.form.with_value(|form| form.port_hint(&state.draft.read()));
        match (state.problem(&input), (input == "port").then(of_port).flatten()) {
            (Some(problem), _) => ("message error", problem),
            (None, Some(Err(warning))) => ("message warning", warning),
            (None, Some(Ok(resolved))) => ("message", resolved),
            (None, None) => ("message", state.barred(&input).unwrap_or_else(|| hint.to_owned())),
        }
    });
    view! { <p id=id class=move || look.read().0 aria-live="polite">{move || look.get().1}</p> }.into_any()
}

/// Leptos does not escape the children of a textarea on the server, so its content is escaped here.
pub fn textarea(name: &'static str, label: String, text: &str, secret: bool) -> AnyView {
    // A parser drops the line end that follows the opening tag. Setting the content from a script does not.
    let lead = if cfg!(feature = "ssr") { "\n" } else { "" };
    let content = format!("{lead}{}", text.replace('&', "&amp;").replace('<', "&lt;"));
    view! {
        <textarea name=name aria-label=label rows="1" class:secret=secret spellcheck="false" autocapitalize="none" inner_html=content></textarea>
    }
    .into_any()
}
