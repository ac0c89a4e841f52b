//! Tells from the lines of a template what a setting can never get, which saves a search for it.

use health::Timing;
use health::model::tree;
use serde_json::Value;

use super::templates::has_key;

/// The value of one of these keys is no map, so no other key can come out of it.
const LEAF_KEYS: [&str; 9] = ["path", "port", "scheme", "host", "service", "command", "seconds", "name", "value"];
/// An action that begins with one of these prints nothing.
const SILENT_WORDS: [&str; 7] = ["if", "else", "end", "with", "range", "define", "/*"];

/// Returns whether the lines of a setting may print all that `wanted` has and `now` has not. In doubt, they may.
pub(super) fn may_give(lines: &[&str], now: &Value, wanted: &Value) -> bool {
    let mut may = true;
    tree::walk(wanted, &[], &mut |path, value| {
        let is_new = tree::at(now, path) != value;
        may &= !is_new || path.last().is_none_or(|key| may_print(lines, key, value));
        value.is_object()
    });
    may
}

fn may_print(lines: &[&str], key: &str, value: &Value) -> bool {
    let text = tree::as_text(value);
    let may = |line: &str| match is_leaf(line) {
        true => {
            has_key(line, key)
                && (value.is_array() || line.ends_with(':') || line.contains("{{") || line.contains(&text))
        }
        false => line.contains(key) || actions(line).any(|action| !is_silent(action)),
    };
    lines.is_empty() || lines.iter().map(|line| line.trim()).any(|line| !line.starts_with('#') && may(line))
}

/// A leaf is a key that holds no map, or an argument of a command.
fn is_leaf(line: &str) -> bool {
    let is_entry = line.contains(": ") || line.ends_with(':');
    let is_argument = line.starts_with("- \"") || (line.starts_with("- ") && !is_entry);
    is_argument || LEAF_KEYS.into_iter().chain(Timing::ALL.map(Timing::key)).any(|key| has_key(line, key))
}

/// Returns the column at which a line prints, if it says so with `indent` or `nindent`.
pub(super) fn printed_column(line: &str) -> Option<usize> {
    line.rsplit_once("indent ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn actions(line: &str) -> impl Iterator<Item = &str> {
    line.split("{{").skip(1).map(|rest| rest.trim_start_matches(['-', ' ']))
}

fn first_word(action: &str) -> &str {
    action.split([' ', '}', '(']).next().unwrap_or_default()
}

fn is_silent(action: &str) -> bool {
    SILENT_WORDS.contains(&first_word(action)) || (action.starts_with('$') && action.contains("= "))
}

/// Returns whether a line is only the start of an `if`, a `with` or a `range`.
pub(super) fn opens(line: &str) -> bool {
    let words = Vec::from_iter(actions(line).map(first_word));
    line.trim_start().starts_with("{{") && matches!(words[..], ["if" | "with" | "range"])
}

pub(super) fn closes(line: &str) -> bool {
    actions(line).map(first_word).eq(["end"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_lines_that_fix_every_key_rule_a_setting_out() {
        let may_give = |text: &str, wanted| may_give(&Vec::from_iter(text.lines()), &Value::Null, &wanted);
        let fixed = "{{- if .Values.on }}\nlivenessProbe:\n  # Or tcpSocket.\n  httpGet:\n    \
                     port: 80\n    scheme: {{ include \"scheme\" . }}\n  {{- $a := .Values.a }}\n  periodSeconds: {{ $a }}\n{{- end }}";
        assert!(may_give(fixed, json!({"httpGet": {"port": 80, "scheme": "HTTPS"}, "periodSeconds": 5})));
        for other in [json!({"tcpSocket": {}}), json!({"httpGet": {"port": 81}}), json!({"timeoutSeconds": 5})] {
            assert!(!may_give(fixed, other.clone()), "{other}");
        }
        for open in [
            "",
            "- livenessProbe: {{ toJson .Values.probe }}",
            "livenessProbe:\n{{ .Values.text | indent 2 }}",
            "livenessProbe:\n  {{ .Values.type }}:\n    port: 80",
            "{{- with .Values.more }}{{ toYaml . }}{{ end }}",
            "{{- $probe | toYaml }}",
        ] {
            assert!(may_give(open, json!({"tcpSocket": {"port": 81}})), "{open}");
        }
    }
}
