//! Turns the body of a response into plain lines, so that it can be read like a log.

use serde_json::Value;

/// A health check has one of these as its status when it is well.
const GOOD_STATES: [&str; 7] = ["up", "ok", "healthy", "pass", "success", "true", "ready"];
const STATE_KEYS: [&str; 4] = ["status", "state", "healthy", "ok"];
const SAYING_KEYS: [&str; 9] =
    ["error", "err", "message", "msg", "reason", "description", "detail", "exception", "output"];
const BAD_STATES: [&str; 9] =
    ["down", "fail", "failed", "unhealthy", "error", "false", "out_of_service", "degraded", "unavailable"];
/// These elements hold no text for a reader.
const HIDDEN: [&str; 4] = ["style", "script", "address", "svg"];
const INLINE: [&str; 7] = ["a", "b", "i", "em", "code", "span", "strong"];
const ENTITIES: [(&str, &str); 9] = [
    ("&quot;", "\""),
    ("&#34;", "\""),
    ("&#39;", "'"),
    ("&#039;", "'"),
    ("&#x27;", "'"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&nbsp;", " "),
    ("&amp;", "&"),
];

pub(super) enum Body {
    Plain(String),
    /// Most of a long page is the server's template, so only a line with a clear failure in it counts.
    Page(String),
}

pub(super) fn read(output: &str) -> Body {
    let output = output.trim();
    if output.starts_with('<') && output.contains("</") {
        return Body::Page(of_html(output));
    }
    let json = serde_json::from_str::<Value>(output).ok().filter(|json| json.is_object() || json.is_array());
    let Some(json) = json else { return Body::Plain(output.to_owned()) };
    let mut text = String::new();
    write_failures(&json, "", &mut text);
    Body::Plain(text)
}

/// Writes a line for each component that is not well. The parser of JSON limits the depth.
fn write_failures(json: &Value, component: &str, text: &mut String) {
    let is_among = |states: &[&str], value: &Value| {
        let word = value.as_bool().map(|flag| if flag { "true" } else { "false" }).or(value.as_str());
        word.is_some_and(|word| states.iter().any(|state| state.eq_ignore_ascii_case(word)))
    };
    let mut write = |name: &str, said: &str| text.extend([name, if name.is_empty() { "" } else { ": " }, said, "\n"]);
    match json {
        Value::Array(items) => items.iter().for_each(|item| write_failures(item, component, text)),
        Value::Object(entries) if !STATE_KEYS.iter().any(|key| is_among(&GOOD_STATES, &json[key])) => {
            let component = json["name"].as_str().unwrap_or(component);
            let component = &component[..component.floor_char_boundary(60)];
            for (key, value) in entries {
                let is_own = STATE_KEYS
                    .iter()
                    .chain(&SAYING_KEYS)
                    .chain(&["details", "data", "errors"])
                    .any(|own| own.eq_ignore_ascii_case(key));
                let is_said =
                    is_own || value.as_str().is_some_and(|said| said.contains(' ')) || is_among(&BAD_STATES, value);
                if key != "name" && (is_said || value.is_object() || value.is_array()) {
                    write_failures(value, if is_own { component } else { key }, text);
                }
            }
        }
        Value::String(said) if !is_among(&GOOD_STATES, json) => write(component, said),
        Value::Bool(false) => write(component, "false"),
        _ => {}
    }
}

fn of_html(page: &str) -> String {
    let mut text = String::new();
    let mut is_hidden = false;
    for piece in page.split('<') {
        let (tag, content) = piece.split_once('>').unwrap_or(("", piece));
        let name = tag.trim_start_matches('/').split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        is_hidden = if HIDDEN.contains(&name.as_str()) { !tag.starts_with('/') } else { is_hidden };
        if !is_hidden {
            text.extend([if INLINE.contains(&name.as_str()) { "" } else { "\n" }, content]);
        }
    }
    ENTITIES.iter().fold(text, |text, (entity, character)| text.replace(entity, character))
}
