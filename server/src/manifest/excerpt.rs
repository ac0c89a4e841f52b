//! Renders the lines of a setting for a finding. They come from the parsed value, because a line of the file could also
//! hold an env value or a credential.

use health::redact;
use health::text::words;
use health::view::report::{Line, flow};
use serde_json::Value;

use super::node::{Data, YamlNode};

const LINE_LIMIT: usize = 160;
const MAX_LINES: usize = 16;

pub(crate) fn of(key: &str, node: &YamlNode) -> Vec<Line> {
    let mut lines = Vec::new();
    let masked = redact::setting(&serde_json::to_value(node).unwrap_or_default());
    draw(format!("{key}:"), 1, node, &masked, &mut lines);
    if let Some(first_cut) = lines.get(MAX_LINES).map(|line| line.number) {
        lines.truncate(MAX_LINES);
        lines.push(Line { number: first_cut, text: "  …".to_owned() });
    }
    lines
}

fn draw(lead: String, depth: usize, node: &YamlNode, masked: &Value, lines: &mut Vec<Line>) {
    let mut push = |text: String| lines.push(Line { number: node.line, text: words::shorten(&text, LINE_LIMIT) });
    if node.children().all(|child| child.line == node.line) {
        return push(format!("{lead} {}", flow(masked)));
    }
    // A mapping in a list begins on the line of its dash.
    let mut dash = Some(lead.clone()).filter(|lead| lead.ends_with('-') && matches!(node.data, Data::Map(_)));
    if dash.is_none() {
        push(lead);
    }
    for (item, masked) in node.items().iter().zip(masked.as_array().into_iter().flatten()) {
        draw(format!("{}-", "  ".repeat(depth - 1)), depth, item, masked, lines);
    }
    for (key, entry) in node.entries() {
        let Some(masked) = masked.get(key) else { continue };
        let margin = dash.take().map_or_else(|| "  ".repeat(depth), |dash| dash + " ");
        draw(format!("{margin}{key}:"), depth + 1, entry, masked, lines);
    }
}
