//! Finds settings that are at the wrong level or under a misspelt key. The API server refuses or silently drops them.

use health::model::handler::HANDLER_KEYS;
use health::model::spelling;
use health::rules::Stray;
use health::view::report::Line;
use health::{Field, ProbeKind, Timing};

use super::node::YamlNode;

const LIFECYCLE: &str = "lifecycle";
const PROBES: [Field; 3] = [Field::StartupProbe, Field::LivenessProbe, Field::ReadinessProbe];

type Found = (Stray, Line);

fn stray(container: Option<&str>, field: Field, (key, node): &(String, YamlNode), complaint: &str) -> Found {
    let stray = Stray { container: container.map(str::to_owned), field, message: format!("`{key}` {complaint}") };
    (stray, Line { number: node.line, text: format!("{key}: …") })
}

/// Returns the field among `fields` that `key` names or misspells.
fn meant(key: &str, fields: &[Field]) -> Option<Field> {
    let keys = || fields.iter().map(|field| field.key());
    keys().find(|known| *known == key).or_else(|| spelling::intended(key, keys())).and_then(Field::parse)
}

fn misspelt(intended: &str) -> String {
    format!("is not a field. Did you mean `{intended}`?")
}

/// Finds the misplaced settings in a container. `is_lone` is true if the pod's own settings are in the same mapping.
pub(crate) fn in_container(name: &str, container: &YamlNode, is_lone: bool) -> Vec<Found> {
    let mut found = Vec::new();
    let mut last_probe = None;
    for entry @ (key, value) in container.entries() {
        let mut add = |field, entry, complaint: &str| found.push(stray(Some(name), field, entry, complaint));
        let is_part = HANDLER_KEYS.contains(&key.as_str()) || Timing::ALL.iter().any(|timing| timing.key() == key);
        if let Some(field) = meant(key, &PROBES) {
            last_probe = Some(field);
            if field.key() != key {
                add(field, entry, &misspelt(field.key()));
            }
        } else if let Some(field) = meant(key, &[Field::PostStart, Field::PreStop, Field::StopSignal]) {
            add(
                field,
                entry,
                &format!("is not a container field. It belongs under `lifecycle`, as `{}`.", field.key()),
            );
        } else if key == Field::Grace.key() && !is_lone {
            add(Field::Grace, entry, "is not a container field. It belongs in the pod's spec, or in a probe.");
        } else if let Some(field) = last_probe.filter(|_| is_part) {
            add(field, entry, &format!("is not a container field. Indent it under `{}`.", field.key()));
        } else if spelling::intended(key, [LIFECYCLE]).is_some() {
            add(Field::PreStop, entry, &misspelt(LIFECYCLE));
        }
        for inner @ (inner_key, _) in value.entries().iter().chain(value.items().iter().flat_map(YamlNode::entries)) {
            let hook =
                (key == LIFECYCLE).then(|| meant(inner_key, &[Field::PostStart, Field::PreStop, Field::StopSignal]));
            if let Some(field) = hook.flatten().filter(|field| field.key() != inner_key) {
                add(field, inner, &misspelt(field.key()));
            } else if let Some(kind) = ProbeKind::ALL.into_iter().find(|kind| kind.field().key() == inner_key) {
                add(kind.field(), inner, "is indented too far. It belongs directly in the container.");
            }
        }
    }
    found
}

/// Finds the misplaced settings at and above the pod's spec. `pod` is a JSON pointer to that spec.
pub(crate) fn above_containers(object: &YamlNode, pod: &str, is_lone: bool) -> Vec<Found> {
    let mut found = Vec::new();
    let depth = pod.matches('/').count();
    for (level, node) in object.trail(pod).enumerate() {
        let is_pod = level == depth;
        for entry @ (key, _) in node.entries() {
            let hook = || (key == LIFECYCLE).then_some(Field::PreStop).or_else(|| meant(key, &Field::HOOKS));
            let of_container = meant(key, &PROBES).or_else(|| hook().filter(|_| is_pod));
            if let Some(field) = of_container.filter(|_| !(is_pod && is_lone)) {
                let level = if is_pod { "at the level of the pod" } else { "outside the pod's spec" };
                found.push(stray(None, field, entry, &format!("is {level}. It belongs in a container.")));
            } else if meant(key, &[Field::Grace]).is_some() && !(is_pod && key == Field::Grace.key()) {
                let complaint =
                    if is_pod { misspelt(Field::Grace.key()) } else { "belongs in the pod's spec.".to_owned() };
                found.push(stray(None, Field::Grace, entry, &complaint));
            }
        }
    }
    let initial = object.at(pod).and_then(|pod| pod.get("initContainers")).map_or(&[][..], YamlNode::items);
    for container in initial.iter().filter(|container| container.get("restartPolicy").is_none()) {
        for entry @ (key, _) in container.entries().iter().filter(|(_, value)| !value.entries().is_empty()) {
            let field =
                PROBES.into_iter().find(|field| field.key() == key).or((key == LIFECYCLE).then_some(Field::PreStop));
            let complaint = "is not allowed on an init container, unless `restartPolicy: Always` makes it a sidecar.";
            found.extend(field.map(|field| stray(Some(container.text_of("name")), field, entry, complaint)));
        }
    }
    found
}
