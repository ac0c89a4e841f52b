//! Finds the password in a connection string. People do not escape it there, so it may hold any punctuation.

use std::ops::Range;

use super::characters::{NEXT_ARGUMENT, QUOTES, end_of, is_gap, is_name_character, quoted};
use super::prose::is_prose_word;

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
    // A login that a whole server follows has ended. Any other may be the first word of a passphrase.
    let has_ended = |at: &usize| is_server(&text[start + at + 1..]);
    let passphrase = Passphrase::at(text, start).filter(|it| it.has_user() && !authority.starts_with('['));
    let passphrase = passphrase.filter(|it| (is_cut && login_end.is_none()) || !it.is_sentence());
    let login_end = login_end.filter(has_ended).or(passphrase.map(|it| it.login.len())).or(login_end);
    let login = &text[start..start + login_end?];
    Some(start + login.find(':').map_or(0, |colon| colon + 1)..start + login.len())
}

/// Finds the password in `user:password@tcp(host)`, `user:password@host:5432` or Oracle's `thin:user/password@host`.
/// `start` is the place after the colon.
pub(super) fn bare_login(text: &str, before_colon: &str, start: usize) -> Option<Range<usize>> {
    let word = without_options(word_near(text, start)).rsplit_once('@').filter(|(login, _)| !login.contains("://"));
    let is_in_url = text[..start - before_colon.len() - 1].ends_with('/');
    let passphrase = || Passphrase::at(text, start).filter(|it| !is_in_url && it.can_follow(before_colon));
    if matches!(before_colon, "thin" | "oci") {
        let spaced = || passphrase().filter(|it| !it.is_sentence()).map(|it| (it.login, it.server));
        let (login, _) = word.filter(|(_, server)| is_server(server)).or_else(spaced).or(word)?;
        return Some(start + login.find('/')? + 1..start + login.len());
    }
    let spaced = || passphrase().filter(|it| is_go_network(it.server) || (has_port(it.server) && !it.is_sentence()));
    let login = match word {
        Some((login, server)) if is_go_network(server) || has_port(server) => login,
        _ => spaced()?.login,
    };
    let is_other_label =
        matches!(before_colon, "jdbc" | "oracle") || login.starts_with(QUOTES) || login.starts_with('\\');
    (!is_other_label).then_some(start..start + login.len())
}

/// Several words that end with an `@`. They are a login with spaces in its password, or a sentence that names a user.
struct Passphrase<'a> {
    login: &'a str,
    server: &'a str,
}

impl<'a> Passphrase<'a> {
    fn at(text: &'a str, start: usize) -> Option<Self> {
        let near = line_near(text, start).split("://").next()?;
        let space = near.find(' ').filter(|at| *at > 0)?;
        let word_ends = near.match_indices(' ').map(|(at, _)| at).chain([near.len()]).filter(|end| *end > space);
        let logins = word_ends.filter_map(|end| without_options(&near[..end]).rsplit_once('@'));
        let mut logins = logins.filter(|(login, _)| login.len() > space).map(|(login, server)| Self { login, server });
        // The passphrase may have an `@` of its own, which no server follows.
        let mut found = logins.next()?;
        while let Some(longer) = logins.next().filter(|longer| !is_server(found.server) && !longer.is_sentence()) {
            found = longer;
        }
        Some(found)
    }

    fn words(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.login.split(' ')
    }

    /// In `db:5432: no role a@b`, the sentence goes on after a host and a port.
    fn has_user(&self) -> bool {
        let first = self.words().next().unwrap_or_default();
        first.contains(':') && !first.ends_with([':', ',']) && !is_host_and_path(first)
    }

    /// A colon also follows a file, an hour, a host and a level, as in `main.go:45` and `ERROR:root:no role a@b`.
    fn can_follow(&self, user: &str) -> bool {
        let is_name = user.starts_with(char::is_alphabetic) && !user.contains('.');
        let has_label = self.words().any(|word| word.ends_with(':')) || self.words().skip(1).any(|it| it.contains(':'));
        is_name && !has_label
    }

    /// A sentence leads up to the user's name, as in `failed for app@db` and `failed: app@db`.
    fn is_sentence(&self) -> bool {
        let mut earlier = self.words().rev().skip(1).peekable();
        earlier.peek().is_some_and(|word| is_prose_word(word)) || earlier.any(|word| word.ends_with([':', ',']))
    }
}

fn is_server(text: &str) -> bool {
    is_go_network(text) || has_port(text) || after_host(text).starts_with('/')
}

fn is_go_network(text: &str) -> bool {
    GO_NETWORKS.iter().any(|network| text.starts_with(network))
}

/// The digest of an image looks like a host and a port.
fn has_port(text: &str) -> bool {
    let port = after_host(text).strip_prefix(':').unwrap_or_default();
    port.starts_with(|first: char| first.is_ascii_digit()) && !text.starts_with("sha")
}

fn is_host_and_path(word: &str) -> bool {
    word.split_once('/').is_some_and(|(host, _)| host.split_once(':').is_none_or(|(_, it)| it.parse::<u16>().is_ok()))
}

fn after_host(text: &str) -> &str {
    text.trim_start_matches(is_name_character)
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

fn rest_of_line(text: &str, start: usize) -> &str {
    let near = &text[start..text.floor_char_boundary(start + MAX_LOGIN)];
    near.split(['\n', '"', NEXT_ARGUMENT]).next().unwrap_or(near)
}

/// Returns the text at `start` in which a login can be. It is empty for most text, which has no `@`.
fn line_near(text: &str, start: usize) -> &str {
    let has_login = text[start..text.floor_char_boundary(start + MAX_LOGIN)].contains('@');
    if has_login { rest_of_line(text, start) } else { "" }
}

fn word_near(text: &str, start: usize) -> &str {
    line_near(text, start).split(is_gap).next().unwrap_or_default()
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
