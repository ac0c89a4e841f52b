//! Cuts the JSON of a list into its items while it is still arriving.

use serde::Deserialize;
use serde_json::value::RawValue;

/// This limit is far above the 1.5 MiB that etcd stores by default.
pub(crate) const MAX_OBJECT_SIZE: usize = 32 << 20;
/// Parsing waits for this many bytes, because an incomplete item must be parsed again from its start.
const MIN_CHUNK_SIZE: usize = 100 << 10;

/// The `metadata` of a list.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PageEnd {
    pub(crate) resource_version: String,
    pub(crate) r#continue: String,
    pub(crate) remaining_item_count: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Members,
    Items,
    End,
}

#[derive(Default)]
pub(crate) struct Splitter {
    unread: Vec<u8>,
    /// The number of bytes that the last parse left in `unread`. The next parse waits for twice as many, which keeps
    /// the work on a huge item linear.
    left_over: usize,
    place: Place,
    end: Option<PageEnd>,
}

impl Splitter {
    /// Adds bytes, and passes complete items to `take`. Returns `None` if the input cannot be a list.
    pub(crate) fn push(&mut self, bytes: &[u8], take: &mut impl FnMut(&str)) -> Option<()> {
        self.unread.extend_from_slice(bytes);
        if self.unread.len() >= MIN_CHUNK_SIZE.max(2 * self.left_over) {
            self.read(take);
        }
        (self.left_over <= MAX_OBJECT_SIZE).then_some(())
    }

    /// Parses the remaining bytes. Returns `None` if the input was not a complete list.
    pub(crate) fn finish(mut self, take: &mut impl FnMut(&str)) -> Option<PageEnd> {
        self.read(take);
        self.end.filter(|_| self.place == Place::End)
    }

    fn read(&mut self, take: &mut impl FnMut(&str)) {
        let mut unread = std::mem::take(&mut self.unread);
        let mut rest = unread.as_slice();
        while let Some(after) = self.step(rest.trim_ascii_start(), take) {
            rest = after;
        }
        self.left_over = rest.len();
        unread.drain(..unread.len() - self.left_over);
        self.unread = unread;
    }

    /// Reads one punctuation mark, member or item, and returns the rest. Returns `None` if it is incomplete or invalid.
    fn step<'a>(&mut self, text: &'a [u8], take: &mut impl FnMut(&str)) -> Option<&'a [u8]> {
        let (first, rest) = text.split_first()?;
        self.place = match (self.place, first) {
            (Place::Start, b'{') | (Place::Items, b']') => Place::Members,
            (Place::Members, b'}') => Place::End,
            (Place::Members | Place::Items, b',') => self.place,
            (Place::Members, _) => return self.member(text),
            (Place::Items, _) => return value(text).inspect(|(item, _)| take(item)).map(|(_, rest)| rest),
            (Place::Start | Place::End, _) => return None,
        };
        Some(rest)
    }

    fn member<'a>(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (key, rest) = value(text)?;
        let rest = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
        if let (r#""items""#, Some(items)) = (key, rest.strip_prefix(b"[")) {
            self.place = Place::Items;
            return Some(items);
        }
        let (json, rest) = value(rest)?;
        if key == r#""metadata""# {
            self.end = serde_json::from_str(json).ok();
        }
        Some(rest)
    }
}

/// Returns the JSON value at the start of `text`, and the rest. The rest must not be empty, because a number at the end
/// could be incomplete.
fn value(text: &[u8]) -> Option<(&str, &[u8])> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>();
    let json = values.next()?.ok()?.get();
    Some((json, text.get(values.byte_offset()..).filter(|rest| !rest.is_empty())?))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Splits `text`, and forces a parse after every chunk, however small.
    fn split(text: &str, chunk: usize) -> Option<(Vec<Value>, PageEnd)> {
        let mut splitter = Splitter::default();
        let mut items = Vec::new();
        let mut take = |item: &str| items.push(serde_json::from_str(item).unwrap());
        for bytes in text.as_bytes().chunks(chunk) {
            splitter.push(bytes, &mut take)?;
            splitter.read(&mut take);
        }
        splitter.finish(&mut take).map(|end| (items, end))
    }

    fn list() -> Value {
        json!({
            "kind": "PodList",
            "odd": -12.5,
            "items": [{"name": "a]\"},{é", "items": [1, 2]}, {"metadata": {"continue": "inner"}}],
            "metadata": {"resourceVersion": "7", "continue": "next", "remainingItemCount": 3},
        })
    }

    #[test]
    fn a_list_reads_the_same_wherever_its_bytes_are_cut() {
        for text in [list().to_string(), format!("{:#}\n", list())] {
            for chunk in 1..=text.len() {
                let (items, end) = split(&text, chunk).unwrap();
                assert_eq!(Value::from(items), list()["items"]);
                assert_eq!(
                    (&*end.resource_version, &*end.r#continue, end.remaining_item_count),
                    ("7", "next", Some(3))
                );
            }
        }
    }

    #[test]
    fn a_list_that_is_cut_off_is_never_taken_for_whole() {
        let text = list().to_string();
        for (end, _) in text.char_indices() {
            assert_eq!(split(&text[..end], 16), None);
        }
    }

    #[test]
    fn null_is_no_items_but_other_replies_are_no_list() {
        assert_eq!(split(r#"{"metadata":{},"items":null}"#, 5), Some((Vec::new(), PageEnd::default())));
        for text in ["<html>", "[]", "{}", r#"{"metadata":1,"items":[]}"#, r#"{"metadata":{},"items":[{]}"#] {
            assert_eq!(split(text, 5), None, "{text}");
        }
    }

    #[test]
    fn a_long_list_is_never_held_whole() {
        let mut splitter = Splitter::default();
        let mut count = 0;
        splitter.push(br#"{"items":["#, &mut |_| ()).unwrap();
        for _ in 0..2_000 {
            splitter.push(format!(r#"{{"a":"{:1000}"}},"#, "").as_bytes(), &mut |_| count += 1).unwrap();
            assert!(splitter.unread.len() < MIN_CHUNK_SIZE);
        }
        assert!(count > 1_800);
    }
}
