//! A probe's or hook's handler, in words.

use health::model::handler::{HANDLER_KEYS, Http};
use health::model::template::{NamedPort, resolve_port};
use health::text::words;
use health::{Field, Handler, Port, Setting, Timing};
use leptos::prelude::*;
use serde_json::Value;

use crate::pages::parts::secret;

const HTTP_KEYS: [&str; 5] = ["path", "port", "host", "scheme", "httpHeaders"];
const OTHER_KEYS: [&str; 5] = ["port", "host", "service", "command", "seconds"];

pub fn describe(setting: &Setting, ports: &[NamedPort]) -> AnyView {
    let draw = |value: &Value| {
        Setting::from_value(value).map(|it| view! { {known(&it, ports)} {unknown_fields(value)} }).into_any()
    };
    secret(&setting.value(), &setting.redacted().value(), draw)
}

fn known(setting: &Setting, ports: &[NamedPort]) -> AnyView {
    let target = |port: &Port| {
        let host = setting.handler().host().map(|host| format!("{host}, ")).unwrap_or_default();
        match (port, resolve_port(ports, port)) {
            (Port::Name(name), Some(number)) => {
                view! { <span>{format!(" on {host}{name} ({number})")}</span> }.into_any()
            }
            (Port::Name(name), None) => {
                view! { <span>{format!(" on {host}{name} ")}</span><span class="state risk">"no such port"</span> }
                    .into_any()
            }
            (Port::Missing, _) => view! { <span>" on the default port"</span> }.into_any(),
            _ => view! { <span>{format!(" on {host}port {port}")}</span> }.into_any(),
        }
    };
    let line = |what: String, rest: AnyView| view! { <p class="check"><code>{what}</code>{rest}</p> }.into_any();
    match setting.handler() {
        Handler::Http(Http { path, port, https, headers, .. }) => {
            let headers = headers
                .iter()
                .map(|(name, value)| view! { <p class="header"><code>{format!("{name}: {value}")}</code></p> });
            let verb = if *https { "HTTPS GET" } else { "GET" };
            view! { {line(format!("{verb} {path}"), target(port))} {headers.collect_view()} }.into_any()
        }
        Handler::Tcp { port, .. } => line("TCP".to_owned(), target(port)),
        Handler::Grpc { port, service } => {
            line(format!("gRPC {}", service.as_deref().unwrap_or("health")), target(port))
        }
        Handler::Exec { command } => {
            let arguments =
                command.iter().map(|argument| view! { <code class="argument">{argument.clone()}</code> " " });
            view! { <p class="check run"><span>"Run "</span>{arguments.collect_view()}</p> }.into_any()
        }
        Handler::Sleep { seconds } => line(format!("Sleep {}", words::seconds(*seconds)), ().into_any()),
        Handler::Unknown => view! { <p class="check">"A handler that this version does not know"</p> }.into_any(),
    }
}

/// Whatever the words above leave out, as it is stored.
fn unknown_fields(setting: &Value) -> Option<AnyView> {
    let mut rest = setting.as_object()?.clone();
    rest.retain(|key, _| key != Field::Grace.key() && Timing::ALL.iter().all(|timing| timing.key() != key));
    for handler in HANDLER_KEYS {
        let known = if handler == "httpGet" { HTTP_KEYS } else { OTHER_KEYS };
        if let Some(Value::Object(body)) = rest.get_mut(handler) {
            body.retain(|key, _| !known.contains(&key.as_str()));
            if body.is_empty() {
                rest.shift_remove(handler);
            }
        }
    }
    (!rest.is_empty()).then(|| view! { <pre tabindex="0">{format!("{:#}", Value::Object(rest))}</pre> }.into_any())
}
