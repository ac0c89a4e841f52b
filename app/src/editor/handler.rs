//! What a probe or hook does. Every handler's inputs are in the form, and the style sheet shows those of the chosen one.

use health::edit::Preset;
use leptos::prelude::*;

use super::inputs::{Input, input, message};
use super::{State, rows};

const OF_PROBES: [(&str, &str); 4] = [("httpGet", "HTTP"), ("tcpSocket", "TCP"), ("grpc", "gRPC"), ("exec", "Command")];
const OF_HOOKS: [(&str, &str); 3] = [("exec", "Command"), ("httpGet", "HTTP"), ("sleep", "Sleep")];

pub fn fields(state: State) -> AnyView {
    let ports = state.form.with_value(|form| {
        form.ports.iter().flat_map(|port| port.name.clone().into_iter().chain([port.number.to_string()])).collect()
    });
    let port_optional = state.form.with_value(|form| form.limits.is_port_optional(form.container.as_deref()));
    let group = move |handlers: &'static str, field: Input| {
        view! { <div data-for=handlers>{input(state, field)}</div> }.into_any()
    };
    let inputs = vec![
        group("httpGet", Input { name: "path", label: "Path", placeholder: "/".into(), ..Input::default() }),
        group(
            "httpGet tcpSocket grpc",
            Input {
                name: "port",
                label: "Port",
                hint: "A number, or the name of one of this container's ports.",
                placeholder: if port_optional { "the serving port".into() } else { String::new() },
                choices: ports,
                ..Input::default()
            },
        ),
        scheme(state),
        group(
            "httpGet tcpSocket",
            Input {
                name: "host",
                label: "Host",
                placeholder: "the pod's address".into(),
                hint: "Rarely needed. For a virtual host, add a Host header.",
                ..Input::default()
            },
        ),
        group(
            "grpc",
            Input { name: "service", label: "Service", placeholder: "the whole server".into(), ..Input::default() },
        ),
        group("sleep", Input { name: "seconds", label: "Sleep for", unit: "s", numeric: true, ..Input::default() }),
    ];
    view! {
        {presets(state)}
        {choice(state)}
        <div class="fields">{inputs}</div>
        {rows::arguments(state)}
        {rows::headers(state)}
    }
    .into_any()
}

/// Each submits the form, and the server draws the draft again with the preset in it.
fn presets(state: State) -> Option<AnyView> {
    let offered = Preset::offered(state.field());
    let buttons = offered.iter().map(|it| view! { <button name="action" value=it.action()>{it.label()}</button> });
    (!offered.is_empty()).then(|| {
        view! { <fieldset><legend>"Presets"</legend><div class="segments">{buttons.collect_view()}</div></fieldset> }.into_any()
    })
}

fn choice(state: State) -> AnyView {
    let usual: &[(&str, &str)] = if state.field().is_hook() { &OF_HOOKS } else { &OF_PROBES };
    let mut options: Vec<(String, String)> =
        usual.iter().map(|(key, label)| (key.to_string(), label.to_string())).collect();
    let stored =
        state.form.with_value(|form| health::edit::Draft::of(form.field, &form.base).get("handler").to_owned());
    if !stored.is_empty() && options.iter().all(|(key, _)| *key != stored) {
        options.push((stored.clone(), format!("Keep {stored}")));
    }
    let chosen = state.initial("handler");
    let reasons: Vec<_> = options.iter().filter_map(|(key, _)| state.barred(key)).collect();
    let radio = |(key, label): (String, String)| {
        let checked = key == chosen;
        let disabled = !checked && state.barred(&key).is_some();
        view! { <label><input type="radio" name="handler" value=key checked=checked disabled=disabled />{label}</label> }
    };
    view! {
        <fieldset class="handlers">
            <legend>"Handler"</legend>
            <div class="segments">{options.into_iter().map(radio).collect_view()}</div>
            {message(state, "handler".to_owned(), "")}
            {reasons.into_iter().map(|reason| view! { <p class="message">{reason}</p> }).collect_view()}
        </fieldset>
    }
    .into_any()
}

fn scheme(state: State) -> AnyView {
    let https = state.initial("scheme") == "HTTPS";
    view! {
        <div data-for="httpGet">
            <div class="field">
                <label for="scheme">"Scheme"</label>
                <select id="scheme" name="scheme">
                    <option selected=!https>"HTTP"</option>
                    <option selected=https>"HTTPS"</option>
                </select>
                {message(state, "scheme".to_owned(), "")}
            </div>
        </div>
    }
    .into_any()
}
