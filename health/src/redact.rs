//! Hides credentials and env values in the cluster's messages about a pod. Every higher layer redacts through this
//! module.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::text::credentials::without_colours;
pub use crate::text::credentials::{EnvHashes, MASK, command, header_value, message, setting, text};
pub use crate::text::unredacted::Unredacted;
use crate::{Container, Event, Template};

/// A secret that is shorter than this would match harmless parts of an output.
const MIN_ECHO_LENGTH: usize = 4;
const KEY_MARK: &str = "PRIVATE KEY-----";
/// Kubernetes builds these events only from names. An env value that matches is such a name, and the user needs to see
/// it.
const EVENTS_OF_NAMES: [&str; 4] = ["BackOff", "FailedAttachVolume", "FailedMount", "FailedScheduling"];

/// Returns the redacted text of an event about a pod or workload that has this template.
pub fn event(event: &Event, template: &Template) -> String {
    let said = event.text.expose_secrets();
    if EVENTS_OF_NAMES.contains(&event.reason.as_str()) {
        return text(said);
    }
    let masked = message(said, &template.env, |value| is_on_page(value, &event.subject_name, template));
    without_echoes(masked, &template.containers)
}

/// Redacts a message from the status of the object `name`, which has this template.
pub(crate) fn status_message(said: &Unredacted, name: &str, template: &Template) -> String {
    message(said.expose_secrets(), &template.env, |value| is_on_page(value, name, template))
}

/// Redacts what a probe of `container` printed in a trial.
pub fn output(printed: &str, container: &Container) -> String {
    without_echoes(text(&without_colours(printed)), std::slice::from_ref(container))
}

/// Redacts a log line by line, so that an open quote or a program name in one line does not affect the next.
///
/// Only env values that are credentials are hidden, because a log is full of hosts and modes that are env values too.
pub fn log(log: &Unredacted, template: &Template) -> String {
    let mut is_in_key = false;
    let shown_line = |line: &str| {
        let key_start = line.find(KEY_MARK).filter(|_| line.contains("-----BEGIN")).map(|at| at + KEY_MARK.len());
        let is_key_line = is_in_key && is_base64(line.split_whitespace().last());
        is_in_key = (key_start.is_some() || is_key_line) && !line.contains("-----END");
        match key_start.or(is_key_line.then_some(0)).filter(|start| !line[*start..].trim().is_empty()) {
            Some(start) => text(&line[..start]) + MASK,
            None => text(line),
        }
    };
    let masked = without_colours(log.expose_secrets()).split('\n').map(shown_line).collect::<Vec<_>>().join("\n");
    without_echoes(
        template.env.mask_credentials(&masked, |value| is_on_page(value, "", template)),
        &template.containers,
    )
}

fn is_base64(word: Option<&str>) -> bool {
    word.is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)))
}

/// Returns whether an env value repeats a name, an image or a part of a probe. Such a value reveals nothing new.
fn is_on_page(value: &str, name: &str, template: &Template) -> bool {
    let has = |container: &Container| {
        container.name == value
            || container.image.contains(value)
            || container.settings.iter().flatten().any(|setting| setting.redacted().json().contains(value))
    };
    name.contains(value) || template.containers.iter().any(has)
}

/// Hides the secrets from the containers' own settings, which a probe or hook may print without any label.
fn without_echoes(printed: String, containers: &[Container]) -> String {
    let settings = containers.iter().flat_map(|container| container.settings.iter().flatten());
    let secrets = settings.flat_map(|setting| setting.secrets());
    // A secret that is part of the mask would make the output grow with each replacement.
    let is_distinct = |secret: &&String| secret.len() >= MIN_ECHO_LENGTH && !MASK.contains(secret.as_str());
    // The longest secret is replaced first. Otherwise a secret that is a prefix of another would leave the rest
    // visible.
    let known: BTreeSet<(Reverse<usize>, &String)> =
        secrets.filter(is_distinct).map(|secret| (Reverse(secret.len()), secret)).collect();
    known.iter().fold(printed, |masked, (_, secret)| masked.replace(*secret, MASK))
}
