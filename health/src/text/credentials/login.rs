//! Finds where the password in `user:password@server` ends. It may hold spaces and an `@` of its own.

use std::ops::Range;

use super::characters::{MAX_LOGIN, is_gap, is_name_character, rest_of_line};
use super::prose::is_prose_word;

/// Go's MySQL driver has one of these after the login.
const GO_NETWORKS: [&str; 6] = ["tcp(", "tcp4(", "tcp6(", "unix(", "(", "/"];
const LEVELS: [&str; 8] = ["debug", "info", "warn", "warning", "error", "exception", "fatal", "critical"];

/// What has to follow the `@`.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Server {
    /// A scheme has shown that this is a connection string.
    Any,
    /// Only a port or one of Go's networks tells it from a mail address.
    WithPort,
}

/// Returns the password that follows `user` and one separator.
pub(super) fn password(text: &str, user: Range<usize>, required: Server) -> Option<Range<usize>> {
    let start = user.end + 1;
    // Most text has no `@`.
    text[start..text.floor_char_boundary(start + MAX_LOGIN)].find('@')?;
    let line = &text[user.start..start + rest_of_line(text, start).len()];
    let near = without_options(line).get(start - user.start..)?.split("://").next()?;
    let near = near.split(|character| character != ' ' && is_gap(character)).next()?;
    let mut found = None;
    for (password, server) in candidates(near).filter(|(_, server)| required == Server::Any || has_port(server)) {
        if is_other_text(&text[..user.start], &text[user.clone()], password, found.is_some()) {
            break;
        }
        found = Some(start..start + password.len());
        if has_port(server) || after_host(server).starts_with('/') {
            break;
        }
    }
    found
}

/// Returns each possible password with its server, the shortest first. It ends at the last `@` of a word.
fn candidates(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let word_ends = text.match_indices(' ').map(|(at, _)| at).chain([text.len()]);
    word_ends.filter_map(|end| text[..end].rsplit_once('@')).filter(|(_, server)| !server.contains(' '))
}

/// Returns whether several words are a message that names a user, as in `db:5432 refuses the login of app@db:5432`.
/// A passphrase may be a sentence too. So the text before the first space must also have another meaning.
fn is_other_text(before: &str, user: &str, password: &str, follows_login: bool) -> bool {
    let Some((first, rest)) = password.split_once(' ') else { return false };
    let is_digit = |character: char| character.is_ascii_digit();
    let after_number = first.trim_start_matches(is_digit);
    let is_number = first.starts_with(is_digit) && !after_number.starts_with(char::is_alphabetic);
    let is_time_or_ip = is_number && user.starts_with(is_digit) && user.ends_with(is_digit);
    let is_port_and_path = is_number && after_number.starts_with('/');
    if first.is_empty() || is_time_or_ip || is_port_and_path {
        return true;
    }
    let has_level = is_level(user) || before.strip_suffix(':').is_some_and(is_level);
    let is_label = first.contains(':') || first.ends_with(',');
    (follows_login || is_number || has_level || is_label) && is_message(first, rest)
}

fn is_level(text: &str) -> bool {
    let end = |length: usize| text.get(text.len().saturating_sub(length)..).unwrap_or_default();
    LEVELS.iter().any(|level| end(level.len()).eq_ignore_ascii_case(level))
}

/// The last word of a message is the user's name, or a login of its own.
fn is_message(first: &str, rest: &str) -> bool {
    let mut words = [first].into_iter().chain(rest.split(' ')).rev();
    let leads_on = |word: &str| is_prose_word(word) || ["ing", "ed", ":", ","].iter().any(|end| word.ends_with(end));
    words.next().is_some_and(|last| last.contains(':')) || words.any(leads_on)
}

/// The digest of an image looks like a host and a port.
fn has_port(server: &str) -> bool {
    let port = after_host(server).strip_prefix(':').unwrap_or_default();
    let is_go_network = GO_NETWORKS.iter().any(|network| server.starts_with(network));
    is_go_network || (port.starts_with(|first: char| first.is_ascii_digit()) && !server.starts_with("sha"))
}

fn after_host(server: &str) -> &str {
    server.trim_start_matches(is_name_character)
}

/// Cuts off options such as `?user=a@b` and `;password=c@d`, whose `@` ends no login.
pub(super) fn without_options(url: &str) -> &str {
    let is_option = |at: &usize| {
        let after_colon = url[..*at].rsplit([':', '@', '/']).next().unwrap_or_default();
        let is_after_server =
            url[..*at].contains(['/', '@']) || !url[..*at].contains(':') || after_colon.parse::<u16>().is_ok();
        starts_with_key(&url[at + 1..]) && is_after_server
    };
    url.match_indices(['?', ';']).map(|(at, _)| at).take(4).find(is_option).map_or(url, |at| &url[..at])
}

/// A key of ADO.NET may have a space, as in `User Id=`.
pub(super) fn starts_with_key(text: &str) -> bool {
    let length = text.bytes().take(32).take_while(|byte| byte.is_ascii_alphabetic() || b" _".contains(byte)).count();
    text[length..].starts_with('=') && text[..length].matches(' ').count() < 2 && length > 1
}
