//! Inputs with their labels and messages.

use health::redact;
use leptos::prelude::*;

use super::State;

#[derive(Clone, Default)]
pub(super) struct InputSpec {
    pub(super) name: &'static str,
    pub(super) label: &'static str,
    pub(super) placeholder: String,
    pub(super) hint: &'static str,
    pub(super) unit: &'static str,
    pub(super) numeric: bool,
    /// These values are suggested, but the user may type another.
    pub(super) choices: Vec<String>,
}

#[component]
pub(super) fn InputField(state: State, spec: InputSpec) -> impl IntoView {
    let InputSpec { name, label, placeholder, hint, unit, numeric, choices } = spec;
    let value = state.initial(name);
    // An unsupported input that holds a value stays enabled, so that it can be cleared.
    let disabled = state.unsupported_reason(name).is_some() && value.is_empty();
    let list = (!choices.is_empty()).then(|| state.name(name) + "-choices");
    let datalist = list.clone().map(|id| {
        let options = choices.into_iter().map(|choice| view! { <option value=choice></option> });
        view! { <datalist id=id>{options.collect_view()}</datalist> }
    });
    view! {
        <div class="field" class:number=numeric>
            <label for=state.name(name)>{label}</label>
            <span class="control">
                <input
                    id=state.name(name)
                    name=state.name(name)
                    class:secret=redact::text(&value) != value
                    value=value
                    placeholder=placeholder
                    list=list
                    disabled=disabled
                    inputmode=numeric.then_some("numeric")
                    spellcheck="false"
                    autocapitalize="none"
                    aria-describedby=state.name(name) + "-message"
                    aria-invalid=move || state.problem(name).map(|_| "true")
                />
                {(!unit.is_empty()).then(|| view! { <span class="unit">{unit}</span> })}
            </span>
            {datalist}
            <InputMessage state input=name hint />
        </div>
    }
    .into_any()
}

/// Shows the problem with an input if it has one, and otherwise its hint.
#[component]
pub(super) fn InputMessage(
    state: State,
    #[prop(into)] input: String,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let id = state.name(&input) + "-message";
    let message = Memo::new(move |_| {
        let port_hint = || state.form.with_value(|form| form.port_hint(&state.draft.read()));
        match (state.problem(&input), (input == "port").then(port_hint).flatten()) {
            (Some(problem), _) => ("message error", problem),
            (None, Some(Err(warning))) => ("message warning", warning),
            (None, Some(Ok(resolved))) => ("message", resolved),
            (None, None) => ("message", state.unsupported_reason(&input).unwrap_or_else(|| hint.to_owned())),
        }
    });
    view! {
        <p id=id class=move || message.read().0 aria-live="polite">
            {move || message.get().1}
        </p>
    }
}

/// Leptos does not escape the children of a textarea on the server, so its content is escaped here.
#[component]
pub(super) fn TextArea<'a>(name: String, label: String, text: &'a str, secret: bool) -> impl IntoView + use<> {
    // A parser drops the line end that follows the opening tag. Setting the content from a script does not.
    let lead = if cfg!(feature = "ssr") { "\n" } else { "" };
    let content = format!("{lead}{}", text.replace('&', "&amp;").replace('<', "&lt;"));
    view! {
        <textarea
            name=name
            aria-label=label
            rows="1"
            class:secret=secret
            spellcheck="false"
            autocapitalize="none"
            inner_html=content
        ></textarea>
    }
}
