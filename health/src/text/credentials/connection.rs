//! Finds the password in a connection string. People do not escape it there, so it may hold any punctuation.

use std::ops::Range;

use super::characters::{NEXT_ARGUMENT, QUOTES, end_of, is_gap, is_name_character, quoted};

/// The search for the end of a login goes this far, which bounds the work at each word.
const MAX_LOGIN: usize = 200;
/// Go's MySQL driver has one of these after the login.
const GO_NETWORKS: [&str; 6] = ["tcp(", "tcp4(", "tcp6(", "unix(", "(", "/"];

/// Finds the password in `scheme://user:password@host`, or a user with no password, which is often a token. `start` is
/// the place after the slashes.
pub(super) fn url_login(text: &str, scheme: &str, start: usize) -> Option<Range<usize>> {
    let ends = |character: char| is_gap(character) || QUOTES.contains(&character) || character == '/';
    let authority = without_options(&text[start..end_of(text, start, ends)]);
    // If the text after the colon is not a port, a slash or a quote has cut the password.
    let is_cut = authority.rsplit_once(':').is_some_and(|(_, port)| {
        let port = port.trim_end_matches(['\\', ',', ')', '.']);
        !port.ends_with(']') && !port.starts_with('$') && port.parse::<u16>().is_err()
    });
    let near = word_near(text, start);
    let near = without_options(near.split("://").next().unwrap_or(near));
    // The path of a web address may have an `@` of its own. That of a database has none.
    let is_web = scheme.starts_with("http");
    let login_end = match authority.rfind('@') {
        None if is_web => near.find('@').filter(|_| is_cut),
        at if is_web || !authority.contains(':') => at,
        at => at.max(near.rfind('@')),
    };
    let login_end = login_end.or_else(|| spaced_login_end(text, start, authority).filter(|_| is_cut));
    let login = &text[start..start + login_end?];
    Some(start + login.find(':').map_or(0, |colon| colon + 1)..start + login.len())
}

/// Finds the `@` after a passphrase, whose first space has ended `authority` too early.
fn spaced_login_end(text: &str, start: usize, authority: &str) -> Option<usize> {
    // In `db:5432: no role a@b`, the sentence goes on after a host and a port.
    let first_word = authority.split(':').nth(1).filter(|word| !word.is_empty() && word.parse::<u16>().is_err());
    if first_word.is_none() || authority.starts_with('[') || !text[start + authority.len()..].starts_with(' ') {
        return None;
    }
    let near = &text[start..text.floor_char_boundary(start + MAX_LOGIN)];
    let near = near.split(['\n', '"', NEXT_ARGUMENT]).next()?.split("://").next()?;
    let first = near.find('@')?;
    near[..end_of(near, first, is_gap)].rfind('@')
}

/// Finds the password in `user:password@tcp(host)`, `user:password@host:5432` or Oracle's `thin:user/password@host`.
/// `start` is the place after the colon.
pub(super) fn bare_login(text: &str, before_colon: &str, start: usize) -> Option<Range<usize>> {
    let near = word_near(text, start);
    let (login, server) = without_options(near).rsplit_once('@').filter(|(login, _)| !login.contains("://"))?;
    if matches!(before_colon, "thin" | "oci") {
        return Some(start + login.find('/')? + 1..start + login.len());
    }
    let host_end = end_of(server, 0, |character| !is_name_character(character));
    let has_port =
        server[host_end..].strip_prefix(':').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    // The digest of an image looks like a host and a port.
    let is_server =
        (has_port && !server.starts_with("sha")) || GO_NETWORKS.iter().any(|network| server.starts_with(network));
    let is_other_label =
        matches!(before_colon, "jdbc" | "oracle") || login.starts_with(QUOTES) || login.starts_with('\\');
    (is_server && !is_other_label).then_some(start..start + login.len())
}

/// Returns the value of `password=` at `start`, as libpq, JDBC, ADO.NET and ODBC write it. `before` ends at the key.
pub(super) fn keyed_password(text: &str, before: &str, start: usize) -> Range<usize> {
    if let Some(within_quotes) = quoted(text, start) {
        return within_quotes;
    }
    let near = &text[start..text.floor_char_boundary(start + MAX_LOGIN)];
    let near = near.split(['\n', '"', NEXT_ARGUMENT]).next().unwrap_or(near);
    let in_braces = near.find('}').filter(|_| near.starts_with('{')).map(|at| at + 1);
    // In a list with semicolons, a password may have spaces.
    let in_list = near.find(';').filter(|_| before.strip_suffix(' ').unwrap_or(before).ends_with(';'));
    let is_end = |(at, character): &(usize, char)| {
        let rest = &text[start + at + character.len_utf8()..];
        match character {
            '&' | ';' => !rest.starts_with(is_name_character) || starts_with_key(rest),
            '\'' => !rest.starts_with(char::is_alphanumeric),
            _ => is_gap(*character) || *character == '"',
        }
    };
    let from = in_braces.or(in_list).unwrap_or(0);
    let mut characters = text[start + from..].char_indices().map(|(at, character)| (from + at, character));
    start..characters.find(is_end).map_or(text.len(), |(at, _)| start + at)
}

/// Returns the word at `start`, or nothing if no login can be in it.
fn word_near(text: &str, start: usize) -> &str {
    let near = Some(&text[start..text.floor_char_boundary(start + MAX_LOGIN)])
        .filter(|near| near.contains('@'))
        .unwrap_or_default();
    &near[..end_of(near, 0, |character| is_gap(character) || character == '"')]
}

/// Cuts off options such as `?user=a@b` and `;password=c@d`, whose `@` ends no login.
fn without_options(url: &str) -> &str {
    let is_option = |at: &usize| {
        let after_colon = url[..*at].rsplit([':', '@', '/']).next().unwrap_or_default();
        let is_after_server =
            url[..*at].contains(['/', '@']) || !url[..*at].contains(':') || after_colon.parse::<u16>().is_ok();
        starts_with_key(&url[at + 1..]) && is_after_server
    };
    url.match_indices(['?', ';']).map(|(at, _)| at).take(4).find(is_option).map_or(url, |at| &url[..at])
}

/// A key of ADO.NET may have a space, as in `User Id=`.
fn starts_with_key(text: &str) -> bool {
    let length = text.bytes().take(32).take_while(|byte| byte.is_ascii_alphabetic() || b" _".contains(byte)).count();
    text[length..].starts_with('=') && text[..length].matches(' ').count() < 2 && length > 1
}
