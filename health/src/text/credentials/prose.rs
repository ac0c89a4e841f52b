//! Distinguishes a sentence from a credential. Both can follow a colon: `token: connection refused` and `token:
//! f3a9c1`.

/// These words begin or continue a message, and nobody uses them as a password.
const WORDS: &str = "\
    a absent accepted access after all already an and any are at attempt auth authentication authorization bad be \
    been before broken but by cache cached can can't canceled cancelled cannot certificate changed check checking \
    closed configured connect connected connection context could couldn't created deadline denied deprecated dial did \
    disabled do does doesn't done empty enabled end environment eof err error exceeded exists exit expected expired \
    expires failed failure false field file flag for forbidden found from get getaddrinfo got granted has have header \
    http i/o illegal in incorrect insufficient internal invalid is issued it key loaded login lookup malformed \
    mismatch missing must name network nil no none not null of off ok on open operation or parameter parse permission \
    please post provided read read-only realm received redacted refresh refreshed refused rejected remote renewed \
    request required resource retrying revoked rotated rpc saved scheme self-signed server service set should \
    signature status succeeded success successful successfully temporary the there this timed timeout to token too \
    true unable unauthenticated unauthorized unavailable unbound undefined unexpected unknown unset unsupported \
    updated user using valid validation value variable verification verified was were when will with write wrong yes \
    you";
/// After one of these phrases, a colon is followed by the reason for the failure.
const FAILURES: [&str; 9] =
    ["failed to ", "fail to ", "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "error ", "problem "];
/// A database begins an error with one of these.
const REPLIES: [&str; 7] = ["FATAL", "WRONGPASS", "NOAUTH", "NOPERM", "READONLY", "MISCONF", "LOADING"];
const PUNCTUATION: [char; 10] = [',', '.', ';', ':', '!', ')', '}', ']', '"', '\''];
/// A failure phrase counts if it is on the same line and at most this many bytes before the label.
const CONTEXT: usize = 80;

/// The kind of value that the word before a colon names.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Label {
    /// A password can be any word, or several words.
    Password,
    Credential,
    /// The label is a word such as `auth` or `session`, which can also name the component that wrote the line.
    Topic,
}

pub(super) fn is_prose_word(word: &str) -> bool {
    let word = word.trim_end_matches(PUNCTUATION);
    word.len() < 16 && WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Returns whether `value` is a sentence. `before` is the text before the value's label.
pub(super) fn is_sentence(before: &str, label: Label, value: &str) -> bool {
    let mut words = value.split_whitespace();
    let Some(first) = words.next() else { return true };
    if is_prose_word(first) {
        // `Token abc123` is a scheme and its credential.
        return !first.eq_ignore_ascii_case("token") || words.next().is_none_or(is_plain_word);
    }
    if is_missing_variable(before, first) {
        return true;
    }
    let Some(second) = words.next() else { return false };
    if is_scheme(first) {
        return is_prose_word(second);
    }
    let is_status = first.len() == 3 && first.parse::<u16>().is_ok() && is_plain_word(second);
    if is_status || is_error_name(first) || REPLIES.contains(&first.trim_matches(['-', ':'])) {
        return true;
    }
    // In `token: swordfish expired`, the sentence is about the first word.
    let leads_on = first.ends_with("ing") || first.ends_with("ed") || (is_plain_word(second) && !is_prose_word(second));
    is_plain_word(first)
        && (follows_failure(before) || label == Label::Topic || (label == Label::Credential && leads_on))
}

/// Returns whether `word` has only lower-case letters. The first letter may be a capital.
pub(super) fn is_plain_word(word: &str) -> bool {
    let word = word.trim_end_matches(PUNCTUATION);
    (1..16).contains(&word.len())
        && word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || byte == b'\'')
}

fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "digest", "negotiate", "apikey", "bot"].iter().any(|scheme| scheme.eq_ignore_ascii_case(word))
}

/// Recognises error names such as `x509: …`, `oauth2: …`, `ENOENT: …`, `java.io.IOException: …` and `[Errno 2] …`.
fn is_error_name(word: &str) -> bool {
    let Some(name) = word.strip_suffix(':') else { return word == "[Errno" };
    let is_package =
        is_plain_word(name) || name.contains('/') || ["x509", "oauth2", "asn1", "pkcs8", "pkcs12"].contains(&name);
    let is_code = name.starts_with('E') && name.bytes().all(|byte| byte.is_ascii_uppercase());
    is_package || is_code || name.ends_with("Error") || name.ends_with("Exception")
}

/// Recognises the name in `missing secret: DB_PASSWORD`. What is missing has no value to hide.
fn is_missing_variable(before: &str, word: &str) -> bool {
    let is_name = word.contains('_')
        && word.trim_end_matches(PUNCTUATION).bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_name && ["missing ", "Missing ", "required "].iter().any(|end| before.ends_with(end))
}

fn follows_failure(before: &str) -> bool {
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT))..];
    let line = near.rsplit('\n').next().unwrap_or(near).to_ascii_lowercase();
    // In text such as `cannot log in with password:`, the colon is followed by the value and not by a reason.
    let gives_value = [" with ", " using ", ", "].iter().any(|end| line.ends_with(end));
    !gives_value && FAILURES.iter().any(|failure| line.contains(failure))
}
