//! Recognises a pod's env values in text, without storing the values.

use std::borrow::Cow;
use std::fmt;
use std::hash::{DefaultHasher, Hasher};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::MASK;
use super::scan::is_secret_name;

/// A shorter value, such as `true` or a port, would match harmless parts of a message.
const MIN_LENGTH: usize = 6;
/// The minimum length for a variable that is named like a credential. This many bytes of a value are also compared
/// first.
const MIN_CREDENTIAL_LENGTH: usize = 4;
/// A value of this length does not occur inside another word by chance.
const UNMISTAKABLE_LENGTH: usize = 12;
/// Only this many bytes of a line are hashed, which limits the work at each position in a text.
const MAX_HASHED: usize = 64;

/// A hash of each line of each literal env value. It is never serialised, so nobody can test a guess against it.
#[derive(Clone, Default, Eq, Hash, PartialEq)]
pub struct EnvHashes {
    /// The list is sorted, so that it can be searched quickly.
    hashes: Box<[ValueHash]>,
    /// Whether a command or a mount has `$(VAR)`. The kubelet also expands that from Secrets, whose values are not
    /// known here.
    pub(super) is_expanded: bool,
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct ValueHash {
    start: u8,
    length: u16,
    hash: u32,
    is_credential: bool,
}

impl fmt::Debug for EnvHashes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} env hashes", self.hashes.len())
    }
}

impl ValueHash {
    /// Hashes the values of a container's `env`. JSON that is not a list of variables gives no hashes.
    pub(crate) fn of_list(json: &str) -> Vec<ValueHash> {
        #[derive(Deserialize)]
        struct Variable<'a> {
            #[serde(borrow, default)]
            name: Cow<'a, str>,
            #[serde(borrow)]
            value: Option<&'a RawValue>,
        }
        let mut hashes = Vec::new();
        for Variable { name, value } in serde_json::from_str::<Vec<Variable<'_>>>(json).unwrap_or_default() {
            let Some(value) = value.and_then(|raw| serde_json::from_str::<String>(raw.get()).ok()) else { continue };
            let is_credential = is_secret_name(&name);
            let min_length = if is_credential { MIN_CREDENTIAL_LENGTH } else { MIN_LENGTH };
            let lines = value.lines().map(|line| line.trim().as_bytes()).filter(|line| line.len() >= min_length);
            hashes.extend(lines.map(|line| ValueHash {
                start: hash_start(line),
                is_credential,
                length: u16::try_from(line.len()).unwrap_or(u16::MAX),
                hash: hash(line),
            }));
        }
        hashes
    }
}

impl EnvHashes {
    pub(crate) fn new(mut hashes: Vec<ValueHash>, is_expanded: bool) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self { hashes: hashes.as_slice().into(), is_expanded }
    }

    /// Hashes the values of every `env`, at any depth, in an object of any kind.
    pub fn of_object(object: &Value) -> Self {
        let mut hashes = Vec::new();
        let mut unread = vec![object];
        while let Some(value) = unread.pop() {
            hashes.extend(value.get("env").map(|env| ValueHash::of_list(&env.to_string())).unwrap_or_default());
            unread.extend(value.as_array().into_iter().flatten());
            unread.extend(value.as_object().into_iter().flat_map(|entries| entries.values()));
        }
        Self::new(hashes, has_reference(&object["spec"].to_string()))
    }

    /// Hides each value, unless `is_public` says that it is on the page anyway, as a workload's name is.
    pub fn mask(&self, text: &str, is_public: impl Fn(&str) -> bool) -> String {
        self.mask_where(text, |_, value| !is_public(value))
    }

    /// Hides only the values of variables that are named like credentials.
    pub(crate) fn mask_credentials(&self, text: &str, is_public: impl Fn(&str) -> bool) -> String {
        self.mask_where(text, |known, value| known.is_credential && !is_public(value))
    }

    fn mask_where(&self, text: &str, is_hidden: impl Fn(&ValueHash, &str) -> bool) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for (start, _) in text.char_indices().take_while(|_| !self.hashes.is_empty()) {
            if start < done {
                continue;
            }
            let found = self.values_at(text, start).filter(|(known, value)| is_hidden(known, value));
            if let Some(length) = found.map(|(_, value)| value.len()).max() {
                masked.push_str(&text[done..start]);
                masked.push_str(MASK);
                done = start + length;
            }
        }
        masked + &text[done..]
    }

    /// Returns the env values that begin at `start`. It also finds a long value that is cut off by the end of the text.
    fn values_at<'a>(&'a self, text: &'a str, start: usize) -> impl Iterator<Item = (&'a ValueHash, &'a str)> {
        let first = hash_start(&text.as_bytes()[start..]);
        let mut alike = &self.hashes[self.hashes.partition_point(|known| known.start < first)..];
        // Thousands of lines can begin alike, so the text is hashed once for each length and not for each line.
        let by_length = std::iter::from_fn(move || {
            let length = alike.first().filter(|known| known.start == first)?.length;
            let count = alike.partition_point(|known| known.start == first && known.length == length);
            Some((usize::from(length), alike.split_off(..count)?))
        });
        let candidates = by_length
            .filter_map(move |(length, known)| Some((text.get(start..text.len().min(start + length))?, known)));
        candidates.flat_map(move |(value, known)| {
            let wanted = hash(value.as_bytes());
            let same = known[known.partition_point(|known| known.hash < wanted)..].iter();
            let stands_alone = !text[..start].ends_with(char::is_alphanumeric)
                && !text[start + value.len()..].starts_with(char::is_alphanumeric);
            let is_distinct = move |known: &&ValueHash| {
                stands_alone || value.len() >= UNMISTAKABLE_LENGTH || (known.is_credential && value.len() >= MIN_LENGTH)
            };
            same.take_while(move |known| known.hash == wanted).filter(is_distinct).map(move |known| (known, value))
        })
    }
}

/// Returns whether `text` contains a `$(NAME)` reference.
pub(crate) fn has_reference(text: &str) -> bool {
    text.split("$(").skip(1).any(|rest| {
        let after_name =
            rest.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || "_-.".contains(character));
        after_name.len() < rest.len() && after_name.starts_with(')')
    })
}

fn hash_start(bytes: &[u8]) -> u8 {
    bytes.iter().take(MIN_CREDENTIAL_LENGTH).fold(0, |sum: u8, byte| sum.wrapping_mul(31).wrapping_add(*byte))
}

fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes[..bytes.len().min(MAX_HASHED)]);
    hasher.finish() as u32
}
