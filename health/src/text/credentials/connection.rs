//! Finds the password in a connection string. People do not escape it there, so it may hold any punctuation.

use std::ops::Range;

use super::characters::{QUOTES, end_of, is_gap, is_name_character, quoted, rest_of_line};
use super::login::{self, Server, starts_with_key, without_options};

/// Finds the password in `scheme://user:password@host`, or a user with no password, which is often a token. `start` is
/// the place after the slashes.
pub(super) fn url_login(text: &str, scheme: &str, start: usize) -> Option<Range<usize>> {
    let end = end_of(text, start, |character| is_gap(character) || QUOTES.contains(&character) || character == '/');
    let authority = without_options(&text[start..end]);
    let login = authority.rsplit_once('@').map(|(login, _)| login);
    let well_formed = login.map(|login| start + login.find(':').map_or(0, |colon| colon + 1)..start + login.len());
    let Some((user, rest)) = login.unwrap_or(authority).split_once(':') else { return well_formed };
    // The path of a web address may have an `@` of its own. That of a database has none.
    let port = rest.trim_end_matches(['\\', ',', ')', '.']);
    let is_whole = login.is_some() || port.starts_with('$') || port.parse::<u16>().is_ok();
    let has_web_path = scheme.starts_with("http") && is_whole && !text[end..].starts_with(' ');
    if has_web_path || (user.starts_with('[') && login.is_none()) {
        return well_formed;
    }
    let unescaped = login::password(text, start..start + user.len(), Server::Any);
    unescaped.into_iter().chain(well_formed).max_by_key(|password| password.end)
}

/// Finds the password in `user:password@tcp(host)`, `user:password@host:5432` or Oracle's `thin:user/password@host`.
/// `start` is the place after the colon.
pub(super) fn bare_login(text: &str, before_colon: &str, start: usize) -> Option<Range<usize>> {
    match before_colon {
        "thin" | "oci" => {
            let user =
                start..end_of(text, start, |character| is_gap(character) || ['/', '@', ':'].contains(&character));
            text[user.end..].starts_with('/').then(|| login::password(text, user, Server::Any))?
        }
        "jdbc" | "oracle" => None,
        _ if text[start..].starts_with(QUOTES) || text[start..].starts_with('\\') => None,
        user => login::password(text, start - 1 - user.len()..start - 1, Server::WithPort),
    }
}

/// Returns the value of `password=` at `start`, as libpq, JDBC, ADO.NET and ODBC write it. `before` ends at the key.
pub(super) fn keyed_password(text: &str, before: &str, start: usize) -> Range<usize> {
    if let Some(within_quotes) = quoted(text, start) {
        return within_quotes;
    }
    let near = rest_of_line(text, start);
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
