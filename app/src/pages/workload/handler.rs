//! A probe's or hook's handler, in words.

use health::model::handler::{HANDLER_KEYS, Http};
use health::model::template::{NamedPort, resolve_port};
use health::text::words;
use health::{Field, Handler, Port, Setting, Timing};
use leptos::prelude::*;
use serde_json::Value;

use crate::pages::credentials::Secret;
use crate::pages::erased::Erase;

const HTTP_KEYS: [&str; 5] = ["path", "port", "host", "scheme", "httpHeaders"];
const OTHER_KEYS: [&str; 5] = ["port", "host", "service", "command", "seconds"];

#[component]
pub(super) fn HandlerDescription<'a>(setting: &'a Setting, ports: &'a [NamedPort]) -> impl IntoView + use<> {
    let stored = setting.value();
    let masked = setting.redacted().value();
    view! {
        <Secret stored=&stored masked=&masked let:value>
            <HandlerValue value ports />
        </Secret>
    }
}

#[component]
fn HandlerValue<'a>(value: &'a Value, ports: &'a [NamedPort]) -> impl IntoView + use<> {
    let setting = Setting::from_value(value)?;
    Some(view! {
        <KnownFields setting=&setting ports />
        <UnknownFields setting=value />
    })
}

#[component]
fn KnownFields<'a>(setting: &'a Setting, ports: &'a [NamedPort]) -> impl IntoView + use<> {
    let check = |action: String, port: Option<&Port>| {
        let target = port.map(|port| view! { <Target host=setting.handler().host() port ports /> });
        view! {
            <p class="check">
                <code>{action}</code>
                {target}
            </p>
        }
    };
    match setting.handler() {
        Handler::Http(Http { path, port, https, headers, .. }) => {
            let headers = headers.iter().map(|(name, value)| {
                view! {
                    <p class="header">
                        <code>{format!("{name}: {value}")}</code>
                    </p>
                }
            });
            let verb = if *https { "HTTPS GET" } else { "GET" };
            view! {
                {check(format!("{verb} {path}"), Some(port))}
                {headers.collect_view()}
            }
            .erased()
        }
        Handler::Tcp { port, .. } => check("TCP".to_owned(), Some(port)).erased(),
        Handler::Grpc { port, service } => {
            check(format!("gRPC {}", service.as_deref().unwrap_or("health")), Some(port)).erased()
        }
        Handler::Exec { command } => {
            let arguments = command.iter().map(|argument| {
                view! {
                    <code class="argument">{argument.clone()}</code>
                    " "
                }
            });
            view! {
                <p class="check run">
                    <span>"Run "</span>
                    {arguments.collect_view()}
                </p>
            }
            .erased()
        }
        Handler::Sleep { seconds } => check(format!("Sleep {}", words::seconds(*seconds)), None).erased(),
        Handler::Unknown => view! { <p class="check">"A handler that this version does not know"</p> }.erased(),
    }
}

#[component]
fn Target<'a>(host: Option<&'a str>, port: &'a Port, ports: &'a [NamedPort]) -> impl IntoView + use<> {
    let host = host.map(|host| format!("{host}, ")).unwrap_or_default();
    match (port, resolve_port(ports, port)) {
        (Port::Name(name), Some(number)) => view! { <span>{format!(" on {host}{name} ({number})")}</span> }.erased(),
        (Port::Name(name), None) => view! {
            <span>{format!(" on {host}{name} ")}</span>
            <span class="state risk">"no such port"</span>
        }
        .erased(),
        (Port::Missing, _) => view! { <span>" on the default port"</span> }.erased(),
        _ => view! { <span>{format!(" on {host}port {port}")}</span> }.erased(),
    }
}

/// Shows whatever [`KnownFields`] leaves out, as it is stored.
#[component]
fn UnknownFields<'a>(setting: &'a Value) -> impl IntoView + use<> {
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
    (!rest.is_empty()).then(|| view! { <pre tabindex="0">{format!("{:#}", Value::Object(rest))}</pre> })
}
