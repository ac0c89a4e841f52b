//! Finds the paths, accounts and names in a line.

use super::tokens::{self, Token};
use crate::clues::line::Line;
use crate::clues::phrases::{Label, Meaning};
use crate::clues::reading::ClueKind;
use crate::clues::words::{has_error_part, identifiers, is_constant};
use crate::text::credentials::MASK;

const SOURCE_ENDINGS: [&str; 17] = [
    ".ru", ".ex", ".exs", ".go", ".rs", ".py", ".rb", ".js", ".mjs", ".ts", ".java", ".php", ".pl", ".pm", ".c", ".cc",
    ".sh",
];
/// The path after one of these is a request's.
const REQUEST_LABELS: [&str; 9] =
    ["GET ", "POST ", "PUT ", "url: ", "url=", "uri=", "Exception on ", "Server Error: ", "with path ["];
/// These words follow or precede a label in a sentence.
const NOT_NAMES: &str = "\
    a an and argument at be but class command config configuration denied directory does environment error failed \
    file flag for format from has in is it key line module must name named no not of on option or package parameter \
    property required setting the to value variable was with";

/// Returns the path that is nearest before the telling words, or else the first after them.
pub(super) fn path(line: &Line) -> Option<String> {
    let telling = line.class().and_then(|class| line.spans(Meaning::Class(class)).next()).map_or(0, |span| span.end);
    let is_in_request = |start: usize| REQUEST_LABELS.iter().any(|label| line.text[..start].ends_with(label));
    let is_tag = |start: usize| line.text[..start].ends_with('<');
    let paths =
        tokens::all(&line.text).filter(|(start, word)| is_path(word) && !is_in_request(*start) && !is_tag(*start));
    let rooted = paths.min_by_key(|(start, _)| (*start > telling, start.abs_diff(telling))).map(|(_, path)| path);
    rooted.or_else(|| relative_path(line))?.split(':').next().map(str::to_owned)
}

fn relative_path(line: &Line) -> Option<&str> {
    let is_file = |token: &Token| {
        let is_subject = line.text.contains(&format!(" {}: ", token.text))
            && !is_english(token.text)
            && !token.text.contains(char::is_uppercase);
        let is_distinct = token.is_marked || token.text.contains(['.', '/']) || is_subject;
        is_distinct && token.text.contains(char::is_lowercase) && !token.text.contains(':') && !is_source(token.text)
    };
    line.labels(Label::PathAfter)
        .filter_map(|span| tokens::after(&line.text, span.end))
        .take(8)
        .find(is_file)
        .map(|token| token.text)
}

fn is_english(word: &str) -> bool {
    NOT_NAMES.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn is_path(word: &str) -> bool {
    let file = word.split(':').next().unwrap_or(word);
    let is_rooted = ["/", "./", "../"].iter().any(|start| file.starts_with(start)) && !file.starts_with("//");
    is_rooted && file.contains(char::is_alphabetic) && !is_source(file)
}

fn is_source(file: &str) -> bool {
    SOURCE_ENDINGS.iter().any(|ending| file.ends_with(ending))
}

pub(super) fn account(line: &Line) -> Option<String> {
    let service_account = tokens::all(&line.text).map(|(_, word)| word).find(|word| word.starts_with("system:"));
    let labelled = || {
        let users = line.labels(Label::AccountAfter).filter_map(|span| tokens::after(&line.text, span.end));
        users.filter(|user| user.is_marked && !user.text.contains(MASK)).map(|user| user.text).next()
    };
    service_account.or_else(labelled).map(str::to_owned)
}

/// Returns the variable, flag or setting of a `Config` fault, or the module or program of a `Missing` one.
pub(super) fn name(line: &Line, kind: ClueKind) -> Option<String> {
    let is_name = |token: &Token| {
        let is_distinct = token.is_marked
            || token.text.contains(['.', '_', '/', '-', ':'])
            || (kind == ClueKind::Missing && !is_english(token.text));
        is_distinct && token.text.contains(char::is_alphabetic) && !token.text.contains(MASK)
    };
    let after = line.labels(Label::NameAfter).filter_map(|span| tokens::after(&line.text, span.end));
    let before = line.labels(Label::NameBefore).filter_map(|span| tokens::before(&line.text, span.start));
    let (marked, bare): (Vec<_>, Vec<_>) = after.chain(before).filter(is_name).partition(|token| token.is_marked);
    let labelled = marked.first().or(bare.first()).map(|token| token.text.to_owned());
    if kind == ClueKind::Missing {
        return labelled;
    }
    let flag = || {
        tokens::all(line.message())
            .map(|(_, word)| word)
            .find(|word| word.starts_with("--") && word.len() > 3 && *word != "--help")
    };
    variable(line.message()).or(labelled).or_else(|| flag().map(str::to_owned))
}

/// Returns the first name that is written like an env variable.
pub(in crate::clues) fn variable(text: &str) -> Option<String> {
    let is_variable = |span: &std::ops::Range<usize>| {
        let name = &text[span.clone()];
        let is_quoted = text[..span.start].ends_with(['\'', '"', '$', '{']);
        let is_shouted = name.len() > 3 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        (is_constant(name) && !has_error_part(name) && name != "HTTP_HOST")
            || (is_quoted && is_shouted && text[span.end..].starts_with(['\'', '"', '}']))
    };
    identifiers(text).find(is_variable).map(|span| text[span].to_owned())
}

/// Returns the path under which a server says that it serves its routes.
pub(in crate::clues) fn prefix(line: &Line) -> Option<String> {
    let paths = line.labels(Label::PrefixAfter).filter_map(|span| tokens::after(&line.text, span.end));
    paths.map(|path| path.text.trim_end_matches('/')).find(|path| path.starts_with('/')).map(str::to_owned)
}
