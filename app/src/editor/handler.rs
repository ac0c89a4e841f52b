//! The inputs for what a probe or hook does.
//! Every handler's inputs are in the form, and the style sheet shows those of the chosen one.

use health::edit::Preset;
use health::model::handler::TCP_CAVEAT;
use health::model::template::Protocol;
use leptos::prelude::*;

use super::State;
use super::inputs::{InputField, InputMessage, InputSpec};
use super::rows::{ArgumentRows, HeaderRows};

const PROBE_HANDLERS: [(&str, &str); 4] =
    [("httpGet", "HTTP"), ("tcpSocket", "TCP"), ("grpc", "gRPC"), ("exec", "Command")];
const HOOK_HANDLERS: [(&str, &str); 3] = [("exec", "Command"), ("httpGet", "HTTP"), ("sleep", "Sleep")];

#[component]
pub(super) fn HandlerFields(state: State) -> impl IntoView {
    let ports = state.form.with_value(|form| {
        let tcp = form.ports.iter().filter(|port| port.protocol == Protocol::Tcp);
        tcp.flat_map(|port| port.name.clone().into_iter().chain([port.number.to_string()])).collect()
    });
    let port_optional = state.form.with_value(|form| form.limits.is_port_optional(form.container.as_deref()));
    let path = InputSpec { name: "path", label: "Path", placeholder: "/".into(), ..InputSpec::default() };
    let port = InputSpec {
        name: "port",
        label: "Port",
        hint: "A number, or the name of one of this container's ports.",
        placeholder: if port_optional { "the serving port".into() } else { String::new() },
        choices: ports,
        ..InputSpec::default()
    };
    let host = InputSpec {
        name: "host",
        label: "Host",
        placeholder: "the pod's address".into(),
        hint: "Rarely needed. For a virtual host, add a Host header.",
        ..InputSpec::default()
    };
    let service =
        InputSpec { name: "service", label: "Service", placeholder: "the whole server".into(), ..InputSpec::default() };
    let seconds = InputSpec { name: "seconds", label: "Sleep for", unit: "s", numeric: true, ..InputSpec::default() };
    view! {
        <Presets state />
        <HandlerChoice state />
        {state
            .field()
            .probe()
            .map(|_| {
                view! {
                    <p class="message" data-for="tcpSocket">
                        {TCP_CAVEAT}
                    </p>
                }
            })}
        <div class="fields">
            <HandlerInput state handlers="httpGet" spec=path />
            <HandlerInput state handlers="httpGet tcpSocket grpc" spec=port />
            <SchemeSelect state />
            <HandlerInput state handlers="httpGet tcpSocket" spec=host />
            <HandlerInput state handlers="grpc" spec=service />
            <HandlerInput state handlers="sleep" spec=seconds />
        </div>
        <ArgumentRows state />
        <HeaderRows state />
    }
    .into_any()
}

/// The style sheet shows this input only while one of `handlers` is chosen.
#[component]
fn HandlerInput(state: State, handlers: &'static str, spec: InputSpec) -> impl IntoView {
    view! {
        <div data-for=handlers>
            <InputField state spec />
        </div>
    }
}

/// Each button submits the form, and the server renders the draft again with the preset in it.
#[component]
fn Presets(state: State) -> impl IntoView {
    let offered = Preset::offered(state.field());
    let buttons = offered.iter().map(|preset| {
        view! {
            <button name="action" value=state.name(preset.action())>
                {preset.label()}
            </button>
        }
    });
    (!offered.is_empty()).then(|| {
        view! {
            <fieldset>
                <legend>"Presets"</legend>
                <div class="segments">{buttons.collect_view()}</div>
            </fieldset>
        }
    })
}

#[component]
fn HandlerChoice(state: State) -> impl IntoView {
    let usual: &[(&str, &str)] = if state.field().is_hook() { &HOOK_HANDLERS } else { &PROBE_HANDLERS };
    let mut options: Vec<(String, String)> =
        usual.iter().map(|(key, label)| (key.to_string(), label.to_string())).collect();
    let stored =
        state.form.with_value(|form| health::edit::Draft::of(form.field, &form.base).get("handler").to_owned());
    if !stored.is_empty() && options.iter().all(|(key, _)| *key != stored) {
        options.push((stored.clone(), format!("Keep {stored}")));
    }
    let chosen = state.initial("handler");
    let reasons: Vec<_> = options.iter().filter_map(|(key, _)| state.unsupported_reason(key)).collect();
    let radio = |(key, label): (String, String)| {
        let checked = key == chosen;
        let disabled = !checked && state.unsupported_reason(&key).is_some();
        view! {
            <label>
                <input type="radio" name=state.name("handler") value=key checked=checked disabled=disabled />
                {label}
            </label>
        }
    };
    view! {
        <fieldset class="handlers">
            <legend>"Handler"</legend>
            <div class="segments">{options.into_iter().map(radio).collect_view()}</div>
            <InputMessage state input="handler" />
            {reasons.into_iter().map(|reason| view! { <p class="message">{reason}</p> }).collect_view()}
        </fieldset>
    }
    .into_any()
}

#[component]
fn SchemeSelect(state: State) -> impl IntoView {
    let https = state.initial("scheme") == "HTTPS";
    view! {
        <div data-for="httpGet">
            <div class="field">
                <label for=state.name("scheme")>"Scheme"</label>
                <select id=state.name("scheme") name=state.name("scheme")>
                    <option selected=!https>"HTTP"</option>
                    <option selected=https>"HTTPS"</option>
                </select>
                <InputMessage state input="scheme" />
            </div>
        </div>
    }
}
