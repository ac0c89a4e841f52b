//! Reads the keys and values of a line of JSON or logfmt. It needs no valid JSON, since a line may be cut or masked.

/// A value with the last part of its key, in lower case.
pub(super) struct Field {
    pub(super) key: String,
    pub(super) value: String,
}

/// Returns the fields at every depth. An item of a list has the key of that list.
pub(super) fn of_json(line: &str) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut key = String::new();
    let mut rest = line;
    while let Some(start) = rest.find(|character: char| character == '"' || character.is_ascii_alphanumeric()) {
        let (value, tail) = value(&rest[start..], &[',', '}', ']', ' ']);
        rest = tail.trim_start();
        if rest.starts_with(':') {
            key = short_key(&value);
        } else {
            fields.push(Field { key: key.clone(), value });
        }
    }
    fields
}

/// Returns the fields of a line that begins with one. Words between them are skipped.
pub(super) fn of_logfmt(line: &str) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut rest = line;
    while let Some((head, tail)) = rest.split_once('=').filter(|(head, _)| !fields.is_empty() || !head.contains(' ')) {
        let (value, tail) = value(tail, &[' ']);
        fields.push(Field { key: short_key(head.rsplit(' ').next().unwrap_or(head)), value });
        rest = tail;
    }
    fields
}

fn short_key(key: &str) -> String {
    let last = key.rsplit('.').next().unwrap_or(key);
    last.chars().filter(char::is_ascii_alphanumeric).take(24).collect::<String>().to_ascii_lowercase()
}

/// Splits off a quoted value, or a bare one that goes up to one of `ends`.
fn value<'a>(text: &'a str, ends: &[char]) -> (String, &'a str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (bare, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        return (bare.to_owned(), rest);
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next().filter(|character| *character != '"') {
        value.extend(match (character == '\\').then(|| characters.next()).flatten() {
            None => Some(character),
            Some('n') => Some('\n'),
            Some('t') => Some('\t'),
            Some('r') => None,
            Some('u') => {
                u32::from_str_radix(&String::from_iter(characters.by_ref().take(4)), 16).ok().and_then(char::from_u32)
            }
            escaped => escaped,
        });
    }
    (value, characters.as_str())
}
