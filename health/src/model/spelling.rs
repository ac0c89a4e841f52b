//! Finds misspelled keys. A key that resembles no known key is ignored, because it may be from a newer Kubernetes.

use serde_json::Value;

use crate::model::handler::HANDLER_KEYS;
use crate::text::words;
use crate::{Field, Probe, Problem};

const KEY_LIMIT: usize = 60;
/// A prefix that is shorter than this matches too many keys.
const MIN_PART_LENGTH: usize = 4;

/// Returns the key in `known` that `key` is a misspelling of.
pub fn intended<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = fold(key);
    let distance = |candidate: &str| strsim::osa_distance(&written, &fold(candidate));
    let near = known.into_iter().filter(|candidate| candidate.len().abs_diff(written.len()) <= 2);
    let (slips, candidate) = near.map(|candidate| (distance(candidate), candidate)).min()?;
    (candidate != key && slips <= 1 + usize::from(candidate.len() > 6)).then_some(candidate)
}

fn fold(key: &str) -> String {
    key.chars().filter(|character| !"-_".contains(*character)).map(|character| character.to_ascii_lowercase()).collect()
}

fn keys_of(handler: &str) -> &'static [&'static str] {
    match handler {
        "httpGet" => &["path", "port", "host", "scheme", "httpHeaders", "protocol"],
        "tcpSocket" => &["port", "host"],
        "grpc" => &["port", "service", "mode"],
        "exec" => &["command"],
        "sleep" => &["seconds"],
        _ => &[],
    }
}

/// Returns the misspelled and misplaced keys of a probe or a hook.
pub(crate) fn problems(field: Field, setting: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    let Some(entries) = setting.as_object().filter(|_| field.has_handler()) else { return problems };
    let outer: Vec<&str> = HANDLER_KEYS.into_iter().chain(Probe::number_keys()).collect();
    let mut complain = |path: String, message: Option<String>| {
        problems.extend(message.map(|message| Problem { path: words::shorten(&path, KEY_LIMIT), message }));
    };
    for (key, body) in entries {
        if !outer.contains(&key.as_str()) {
            let mut handlers = entries.keys().map(String::as_str).chain(HANDLER_KEYS);
            let message = match handlers.find(|handler| keys_of(handler).contains(&key.as_str())) {
                Some(handler) => Some(format!("It belongs under `{handler}`.")),
                None if key == "enabled" => Some("This is a Helm chart's switch, not a field. Remove it.".to_owned()),
                None => suggestion(key, &outer),
            };
            complain(key.clone(), message);
        }
        let inner = keys_of(key);
        let nested = body.as_object().filter(|_| !inner.is_empty()).into_iter().flat_map(|body| body.keys());
        for stray in nested.filter(|key| !inner.contains(&key.as_str())) {
            let too_deep = outer.contains(&stray.as_str()).then(|| format!("It belongs beside `{key}`, not under it."));
            complain(format!("{key}.{stray}"), too_deep.or_else(|| suggestion(stray, inner)));
        }
    }
    problems
}

/// Suggests the key that was meant. It also recognises a part of a key, such as `timeout` or `headers`.
fn suggestion(key: &str, known: &[&str]) -> Option<String> {
    let part = fold(key);
    let has_part = |whole: &&str| {
        part.len() >= MIN_PART_LENGTH
            && (fold(whole).starts_with(&part) || (*whole == "httpHeaders" && part == "headers"))
    };
    let meant = intended(key, known.iter().copied()).or_else(|| known.iter().copied().find(has_part))?;
    Some(format!("There is no such field. Did you mean `{meant}`?"))
}
