//! Finds credentials in text, in one pass. Each rule either returns what it has read, or stops before the next word
//! that could trigger it again. No part of the text is therefore read more than a few times.

use std::ops::Range;

use super::characters::{NEXT_ARGUMENT, QUOTES, end_of, is_gap, is_name_character, quoted};
use super::connection;
use super::prose::{Label, is_plain_word, is_prose_word, is_sentence};

const SECRET_ENDINGS: [&str; 16] = [
    "password",
    "passwd",
    "passphrase",
    "dbpass",
    "requirepass",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authorization",
    "credential",
    "credentials",
    "cookie",
    "signature",
];
/// These names must match a whole word, because they are short enough to be the end of an unrelated word.
const SECRET_WORDS: [&str; 9] = ["pass", "pwd", "pw", "key", "auth", "sig", "jwt", "session", "sessionid"];
const TOKEN_PREFIXES: [&str; 16] = [
    "eyJ",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "ASIA",
    "AIza",
    "sk-",
    "sk_live_",
    "sk_test_",
    "hvs.",
    "ya29.",
];
/// This many bytes are enough to decide whether a value is a sentence.
const SENTENCE_START: usize = 200;
/// Each pair holds a part of a program's name, and the short flag that gives that program a password.
const PASSWORD_FLAGS: [(&str, &str); 11] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("cqlsh", "-p"),
    ("rabbitmq", "-p"),
    ("sshpass", "-p"),
    ("redis-cli", "-a"),
    ("valkey-cli", "-a"),
    ("ldap", "-w"),
    ("sqlcmd", "-P"),
    ("mosquitto", "-P"),
];

/// A sequence of name characters, with its position in the whole text.
struct Word<'a> {
    text: &'a str,
    start: usize,
    end: usize,
}

/// Records the programs named so far, because they decide what later flags mean.
#[derive(Default)]
struct Programs {
    password_flags: Vec<&'static str>,
    curl: bool,
}

/// Returns the ranges of the secrets in order. They never overlap or cross from one argument to the next.
pub(super) fn secret_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut programs = Programs::default();
    let mut cursor = 0;
    let mut previous = "";
    while let Some(offset) = text[cursor..].find(is_name_character) {
        let start = cursor + offset;
        let word = Word { text, start, end: end_of(text, start, |character| !is_name_character(character)) };
        cursor = word.end;
        if let Some(span) = word.secret(&programs).filter(|span| !span.is_empty()) {
            cursor = span.end.max(cursor);
            if !is_reference(&text[span.clone()]) {
                spans.push(without_escape(text, span));
            }
        }
        // A host is often named after the program that it runs.
        if !matches!(previous, "-h" | "--host") {
            programs.notice(word.name());
        }
        previous = word.name();
    }
    spans
}

/// Leaves the backslash of an escaped quote, so that a line of JSON keeps its structure.
fn without_escape(text: &str, span: Range<usize>) -> Range<usize> {
    let is_escape = span.len() > 1 && text[span.clone()].ends_with('\\') && text[span.end..].starts_with('"');
    span.start..span.end - usize::from(is_escape)
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let last_word = lower.rsplit(['-', '_', '.']).next().unwrap_or_default();
    SECRET_ENDINGS.iter().any(|ending| lower.ends_with(ending)) || SECRET_WORDS.contains(&last_word)
}

impl Programs {
    fn notice(&mut self, name: &str) {
        self.curl |= name.contains("curl");
        for (program, flag) in PASSWORD_FLAGS {
            if name.contains(program) && !self.password_flags.contains(&flag) {
                self.password_flags.push(flag);
            }
        }
    }

    /// curl takes `-u` at the end of a group of flags too, as in `-fsu`.
    fn takes_login(&self, name: &str) -> bool {
        let is_group = name.starts_with('-') && !name.starts_with("--");
        matches!(name, "-u" | "--user" | "--proxy-user") || (self.curl && is_group && name.ends_with(['u', 'U']))
    }
}

impl<'a> Word<'a> {
    fn name(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    fn before(&self) -> &'a str {
        &self.text[..self.start]
    }

    fn after(&self) -> &'a str {
        &self.text[self.end..]
    }

    /// Returns the range of the secret that this word is, contains or introduces.
    fn secret(&self, programs: &Programs) -> Option<Range<usize>> {
        let name = self.name();
        let after = self.after();
        // PHP escapes each slash in JSON.
        if let Some(slashes) = ["://", r":\/\/"].iter().find(|slashes| after.starts_with(**slashes)) {
            connection::url_login(self.text, name, self.end + slashes.len())
        } else if name.len() >= 20 && TOKEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            Some(self.start..self.end)
        } else if let Some(flag) = programs.password_flags.iter().find(|flag| name.starts_with(*flag)) {
            let detached = self.next_start().filter(|_| name == *flag);
            Some(self.value_from(detached.unwrap_or(self.start + flag.len())))
        } else if name.starts_with("-u") && after.starts_with(':') {
            Some(self.value_from(self.end + 1))
        } else if programs.takes_login(name) {
            self.login_password(if after.starts_with('=') { self.end + 1 } else { self.next_start()? })
        } else if name.eq_ignore_ascii_case("bearer") || name == "Basic" {
            let start = self.next_start()?;
            let next = &self.text[start..end_of(self.text, start, |character| !is_name_character(character))];
            // Base64 is never one plain word.
            let is_prose = is_prose_word(next) || (name == "Basic" && is_plain_word(next));
            (!is_prose).then(|| self.value_from(start))
        } else if let Some(password) =
            after.strip_prefix(':').and_then(|_| connection::bare_login(self.text, name, self.end + 1))
        {
            Some(password)
        } else if name.ends_with(".auth") && after.starts_with('(') {
            Some(self.end + 1..end_of(self.text, self.end, |character| matches!(character, ')' | NEXT_ARGUMENT)))
        } else if is_secret_name(name) && !name.starts_with("--no-") {
            let is_redis_command = name.eq_ignore_ascii_case("auth") && programs.password_flags.contains(&"-a");
            self.named_value(name.starts_with('-') || is_redis_command)
        } else {
            None
        }
    }

    /// Returns the value that is assigned to a secret's name. If `takes_next` is true, a gap is enough to separate
    /// them.
    fn named_value(&self, takes_next: bool) -> Option<Range<usize>> {
        if self.before().ends_with("${") {
            let default = self.end + 2;
            let has_default = self.after().starts_with(":-") || self.after().starts_with(":=");
            return has_default
                .then(|| default..end_of(self.text, default, |character| matches!(character, '}' | NEXT_ARGUMENT)));
        }
        let separator = end_of(self.text, self.end, |character| !QUOTES.contains(&character) && character != '\\');
        let rest = &self.text[separator..];
        let value = match rest.chars().next()? {
            // Ruby and PHP print a map entry as `key => value`.
            '=' | ' ' if rest.trim_start_matches(' ').starts_with("=>") => {
                self.spaced_value(separator + rest.find('>')? + 1)
            }
            '=' => Some(self.assigned_value(separator + 1)).filter(|value| !is_switch(&self.text[value.clone()]))?,
            ' ' if rest.starts_with(" = ") && separator == self.end => self.labelled_value(separator + 2)?,
            ':' if self.is_host_or_file() => return None,
            ':' => self.labelled_value(separator + 1)?,
            _ if takes_next => {
                Some(self.value_from(self.next_start()?)).filter(|span| !is_prose_word(&self.text[span.clone()]))?
            }
            // SQL has `PASSWORD 'text'`, and a message may have `password is text`.
            ' ' if self.label() == Label::Password => self.password_in_words()?,
            _ => return None,
        };
        // Base64 can begin with a slash, but has no dot.
        let path = &self.text[value.clone()];
        let is_key_file = path.starts_with('/') && path.contains('.') && !path.contains(['=', ':', ' ']);
        (!(is_key_file && self.name().ends_with("key"))).then_some(value)
    }

    fn label(&self) -> Label {
        let lower = self.name().to_ascii_lowercase();
        if lower.contains("pass") || lower.ends_with("pwd") || lower.ends_with("pw") {
            Label::Password
        } else if SECRET_WORDS.contains(&lower.as_str()) {
            Label::Topic
        } else {
            Label::Credential
        }
    }

    fn assigned_value(&self, start: usize) -> Range<usize> {
        let is_connection_key = ["password", "pwd"].iter().any(|key| key.eq_ignore_ascii_case(self.name()));
        if is_connection_key && !self.is_own_argument() {
            return connection::keyed_password(self.text, self.before(), start);
        }
        self.value_from(start)
    }

    fn spaced_value(&self, after_sign: usize) -> Range<usize> {
        self.value_from(end_of(self.text, after_sign, |character| character != ' '))
    }

    /// Returns the value after `name:`, unless it is a sentence. The value ends where a sentence or the next label
    /// begins.
    fn labelled_value(&self, after_sign: usize) -> Option<Range<usize>> {
        let start = end_of(self.text, after_sign, |character| character != ' ');
        if let Some(within_quotes) = quoted(self.text, start) {
            return Some(within_quotes);
        }
        let near = &self.text[start..self.text.floor_char_boundary(start + SENTENCE_START)];
        let line = near.split(['\n', NEXT_ARGUMENT]).next().unwrap_or(near);
        // A shell reports `${NAME:?NAME is required}` with the name twice.
        if is_sentence(self.before(), self.label(), line)
            || (self.name().contains('_') && line.split(' ').next() == Some(self.name()))
        {
            return None;
        }
        let lower = self.name().to_ascii_lowercase();
        // These headers hold several words and several names.
        let is_whole = lower.ends_with("authorization") || lower.ends_with("cookie") || self.is_own_argument();
        let ends_value = |word: &str| is_prose_word(word) || word.ends_with(':') || word.starts_with('(');
        let words = line.match_indices(' ').map(|(at, _)| (at, line[at + 1..].split(' ').next().unwrap_or_default()));
        let end = words.filter(|_| !is_whole).find(|(_, word)| ends_value(word)).map(|(at, _)| start + at);
        Some(end.map_or_else(|| self.header_value(start), |end| start..end))
    }

    fn password_in_words(&self) -> Option<Range<usize>> {
        let Some(rest) = self.after().strip_prefix(" is ").or_else(|| self.after().strip_prefix(" is: ")) else {
            return quoted(self.text, self.end + 1);
        };
        let value = self.value_from(self.text.len() - rest.len());
        (!is_plain_word(&self.text[value.clone()])).then_some(value)
    }

    /// Returns whether the word names a host or a file, as in `auth:8080` and `open /etc/tls.key: no such file`.
    fn is_host_or_file(&self) -> bool {
        let rest = self.after().strip_prefix(':').unwrap_or_default();
        let has_port = rest[..end_of(rest, 0, |character| !is_name_character(character))].parse::<u16>().is_ok();
        let could_be_host = !self.name().contains(char::is_uppercase) && !self.name().contains("pass");
        // A slash at the start of a word marks a flag of a Windows program, not a path.
        let is_in_path = self.before().strip_suffix(['/', '@']).is_some_and(|earlier| !earlier.ends_with(is_gap));
        is_in_path || (has_port && could_be_host)
    }

    fn header_value(&self, after_colon: usize) -> Range<usize> {
        let start = end_of(self.text, after_colon, |character| character != ' ');
        let ends = |character: char| matches!(character, NEXT_ARGUMENT | '\n') || QUOTES.contains(&character);
        quoted(self.text, start).unwrap_or_else(|| start..end_of(self.text, start, ends))
    }

    /// Finds the password in the `user:password` at `start`.
    fn login_password(&self, start: usize) -> Option<Range<usize>> {
        let colon = end_of(self.text, start, |character| is_gap(character) || matches!(character, ':' | '='));
        if !self.text[colon..].starts_with(':') || self.text[colon..].starts_with("://") {
            return None;
        }
        let around = quoted(self.text, start).filter(|login| login.end > colon && !self.is_own_argument());
        Some(around.map_or_else(|| self.value_from(colon + 1), |login| colon + 1..login.end))
    }

    /// Returns where the next word begins, unless that word is a flag.
    fn next_start(&self) -> Option<usize> {
        let start = end_of(self.text, self.end, |character| !is_gap(character));
        (start > self.end && !self.text[start..].starts_with('-')).then_some(start)
    }

    fn value_from(&self, start: usize) -> Range<usize> {
        if self.is_own_argument() {
            return start..end_of(self.text, start, |character| character == NEXT_ARGUMENT);
        }
        let ends = |character: char| is_gap(character) || "\"'&;".contains(character);
        quoted(self.text, start).unwrap_or_else(|| start..end_of(self.text, start, ends))
    }

    /// Returns whether the word starts an argument that no shell will split. An argument after a flag, as in `sh -c`,
    /// may be a script.
    fn is_own_argument(&self) -> bool {
        let Some(earlier) = self.before().strip_suffix(NEXT_ARGUMENT) else { return false };
        self.name().starts_with('-')
            || earlier.rsplit(NEXT_ARGUMENT).next().is_some_and(|argument| !argument.starts_with('-'))
    }
}

fn is_switch(value: &str) -> bool {
    ["true", "false", "null", "none", "nil"].iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// `$PASSWORD` and `$(cat file)` say where a secret is, not what it is.
fn is_reference(value: &str) -> bool {
    let value = ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value).trim_end();
    let is_variable = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    if let Some(command) = value.strip_prefix("$(") {
        command.split_once(')').map_or(!command.contains(is_gap), |(_, rest)| rest.is_empty())
    } else if let Some(name) = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
        is_variable(name.strip_suffix(":-").unwrap_or(name))
    } else {
        value.strip_prefix('$').is_some_and(|name| is_variable(name) && !name.contains(char::is_lowercase))
    }
}
