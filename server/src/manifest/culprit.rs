//! Finds the value that makes an object unreadable, without quoting it.

use super::Fault;
use super::node::{Data, YamlNode};

/// Finds the deepest value that `reads` rejects on its own. This works because every field is optional to `reads`.
pub(crate) fn find(object: &YamlNode, reads: impl Fn(&str) -> bool) -> Fault {
    let mut node = object;
    let mut path = String::new();
    let mut opening = String::new();
    let mut closing = String::new();
    loop {
        let fails = |json: &str| !reads(&format!("{opening}{json}{closing}"));
        let quoted = |key: &str| serde_json::Value::from(key).to_string();
        let step = match &node.data {
            Data::Map(entries) if !fails("{}") => {
                let mut present =
                    entries.iter().filter(|(_, node)| !matches!(node.data, Data::Null | Data::Unknown(_)));
                let wrong = present.find(|(key, entry)| fails(&format!("{{{}:{}}}", quoted(key), entry.json())));
                wrong.map(|(key, entry)| (entry, format!(".{key}"), format!("{{{}:", quoted(key)), '}'))
            }
            Data::List(items) if !fails("[]") => {
                let wrong = items.iter().enumerate().find(|(_, item)| fails(&format!("[{}]", item.json())));
                wrong.map(|(place, item)| (item, format!("[{place}]"), "[".to_owned(), ']'))
            }
            _ => None,
        };
        let Some((child, name, opens, closes)) = step else { break };
        node = child;
        path += &name;
        opening += &opens;
        closing.insert(0, closes);
    }
    let what = match &node.data {
        Data::Text(text) if text.parse::<i64>().is_ok() => "a number in quotes",
        Data::Text(_) | Data::Unknown(_) => "this text",
        Data::Number(_) => "this number",
        Data::Bool(_) => "true or false",
        Data::List(_) => "a list",
        Data::Map(_) => "this mapping",
        Data::Null => "empty",
    };
    let kind = object.text_of("kind");
    let path = path.trim_start_matches('.');
    Fault { line: Some(node.line), message: format!("This {kind} was not checked: {path} cannot be {what}.") }
}
