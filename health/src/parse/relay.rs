//! Restores the probes and hooks that Istio and Knative rewrote. Both keep the originals in one env value of their
//! proxy. Istio keeps the drain of its proxy in another.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{from_json, or_default};
use crate::model::proxy::Relay;
use crate::{Container, Field, Handler, Port, Setting, Template};

pub(super) const ISTIO_ORIGINALS: &str = "ISTIO_KUBE_APP_PROBERS";
pub(super) const ISTIO_CONFIG: &str = "PROXY_CONFIG";
pub(super) const KNATIVE_ORIGINALS: &str = "SERVING_READINESS_PROBE";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    containers: Vec<Proxy<'a>>,
    #[serde(borrow, deserialize_with = "or_default")]
    init_containers: Vec<Proxy<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Proxy<'a> {
    name: String,
    #[serde(borrow, deserialize_with = "or_default")]
    env: Vec<Variable<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Variable<'a> {
    name: String,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

/// Restores the original settings. `spec` gives the JSON of the pod spec, which is parsed again only if there is a
/// proxy.
pub(super) fn restore<'a>(template: &mut Template, spec: impl Fn() -> Option<&'a str>) {
    let originals = |template: &Template, relay: Relay, variable: &str| -> Option<Value> {
        template.container(relay.container())?;
        let spec: Spec<'_> = from_json(spec()?).ok()?;
        let proxy = spec
            .containers
            .iter()
            .chain(&spec.init_containers)
            .find(|container| container.name == relay.container())?;
        let text: String = from_json(proxy.env.iter().find(|entry| entry.name == variable)?.value?.get()).ok()?;
        from_json(&text).ok()
    };
    // Istio is the last to change a Knative pod, so its changes are undone first.
    if let Some(by_path) = originals(template, Relay::Istio, ISTIO_ORIGINALS) {
        template.containers.iter_mut().for_each(|container| undo_istio(container, &by_path));
    }
    if let Some(probes) = originals(template, Relay::QueueProxy, KNATIVE_ORIGINALS) {
        undo_knative(template, probes);
    }
    template.istio_drain = originals(template, Relay::Istio, ISTIO_CONFIG).and_then(|config| {
        // Protobuf's JSON writes every duration in seconds.
        let seconds: f64 = config["terminationDrainDuration"].as_str()?.strip_suffix('s')?.parse().ok()?;
        Some(seconds as u32)
    });
}

fn undo_istio(container: &mut Container, by_path: &Value) {
    for (field, slot) in Field::OF_CONTAINER.into_iter().zip(&mut container.settings) {
        let Some(setting) = slot else { continue };
        let Handler::Http(http) = setting.handler() else { continue };
        let Some(original) = by_path[&http.path].as_object() else { continue };
        let Value::Object(rewritten) = setting.value() else { continue };
        let handler =
            original.iter().filter(|(_, body)| body.is_object()).map(|(key, body)| (key.clone(), body.clone()));
        let restored: Map<_, _> = handler.chain(rewritten.into_iter().filter(|(key, _)| key != "httpGet")).collect();
        *slot = Setting::from_value(&restored.into());
        container.relays.push((field, Relay::Istio));
    }
}

fn undo_knative(template: &mut Template, probes: Value) {
    let probes = if let Value::Array(several) = probes { several } else { vec![probes] };
    let is_users = |container: &Container| {
        !container.sidecar && !Relay::ALL.iter().any(|relay| relay.container() == container.name)
    };
    let mut users: Vec<&mut Container> =
        template.containers.iter_mut().filter(|container| is_users(container)).collect();
    // The serving container's probe is listed first, then one for each sidecar that has any.
    users.sort_by_key(|container| container.ports.is_empty());
    let one_each = probes.len() == users.len();
    for (index, mut probe) in probes.into_iter().enumerate() {
        for handler in ["httpGet", "tcpSocket"] {
            if let Some(body) = probe.get_mut(handler).and_then(Value::as_object_mut) {
                body.retain(|key, value| key != "host" || *value != "127.0.0.1");
            }
        }
        let Some(setting) = Setting::from_value(&probe) else { continue };
        let port = setting.handler().port().filter(|port| **port != Port::Missing);
        let probes_that_port = |container: &&mut Container| {
            port.is_some() && container.settings.iter().flatten().any(|other| other.handler().port() == port)
        };
        let place = if index == 0 || one_each { Some(index) } else { users.iter().position(probes_that_port) };
        let Some(container) = place.and_then(|place| users.get_mut(place)) else { continue };
        // An exec probe stays where it was, and the proxy only adds a TCP check.
        if let Some(slot @ None) = container.slot(Field::ReadinessProbe) {
            *slot = Some(setting);
            container.relays.push((Field::ReadinessProbe, Relay::QueueProxy));
        }
    }
    let credited = users.iter().any(|container| container.relay(Field::ReadinessProbe) == Some(Relay::QueueProxy));
    let proxy =
        template.containers.iter_mut().find(|container| credited && container.name == Relay::QueueProxy.container());
    if let Some(slot) = proxy.and_then(|proxy| proxy.slot(Field::ReadinessProbe)) {
        *slot = None;
    }
}
