//! Finds the phrases of all tables in one pass over a line. They form one tree, in which each edge is a word.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use super::kinds::{BUGS, SURE, WEAK};
use super::labels::{LABELS, PEERS};
use super::meaning::{Class, Meaning, Sign};
use super::signs::SIGNS;
use super::synonyms::SYNONYMS;
use crate::clues::words::{Word, words};

/// A `*` stands for at most this many words, which bounds the work at each word.
const MAX_GAP: usize = 16;
const ROOT: Node = 0;
/// A `*` is an edge too, with this number for its word.
const GAP: u32 = u32::MAX;

static TREE: LazyLock<Tree> = LazyLock::new(Tree::of_tables);

/// A phrase in a line.
#[derive(Clone, Debug)]
pub(in crate::clues) struct Hit {
    pub(in crate::clues) meaning: Meaning,
    pub(in crate::clues) span: Range<usize>,
}

/// It has many thousands of nodes, so a node is only a number.
#[derive(Default)]
struct Tree {
    /// The number of each word that some phrase has.
    vocabulary: HashMap<Box<str>, u32>,
    /// The node that each word leads to from a node.
    edges: BTreeMap<(Node, u32), Node>,
    /// The nodes at which a phrase ends, in order.
    meanings: Vec<(Node, Meaning)>,
}

type Node = u32;

/// Returns the phrases in `text`, in the order in which they begin.
pub(in crate::clues) fn find(text: &str) -> Vec<Hit> {
    let words = words(text);
    let lower = text.to_ascii_lowercase();
    let numbers = Vec::from_iter(words.iter().map(|word| TREE.vocabulary.get(&lower[word.span.clone()]).copied()));
    let mut hits = Vec::new();
    let mut paths = Vec::new();
    for (first, word) in words.iter().enumerate() {
        let known = hits.len();
        paths.push((ROOT, first));
        while let Some((node, at)) = paths.pop() {
            let Some(next) = numbers.get(at).and_then(|number| TREE.step(node, (*number)?)) else { continue };
            for meaning in TREE.meanings_at(next).filter(|meaning| fits(*meaning, word, &words[at])) {
                add(&mut hits, known, Hit { meaning, span: word.span.start..words[at].span.end });
            }
            paths.push((next, at + 1));
            if let Some(gap) = TREE.step(next, GAP) {
                paths.extend((at + 1..=at + 1 + MAX_GAP).map(|later| (gap, later)));
            }
        }
    }
    without_lookalikes(hits)
}

/// A label is often a key, and a peer or a health check is often a part of a name. Other phrases must stand free.
fn fits(meaning: Meaning, first: &Word, last: &Word) -> bool {
    matches!(meaning, Meaning::Label(_) | Meaning::Peer(_) | Meaning::Sign(Sign::Health))
        || (first.may_begin && last.may_end)
}

/// Of the phrases that begin at one word and mean the same, only the longest is kept.
fn add(hits: &mut Vec<Hit>, same_start: usize, hit: Hit) {
    match hits[same_start..].iter_mut().find(|known| known.meaning == hit.meaning) {
        Some(known) => known.span.end = known.span.end.max(hit.span.end),
        None => hits.push(hit),
    }
}

/// Drops each phrase that is a part of a longer one which means nothing, as `errors` is of `0 errors`.
fn without_lookalikes(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| (hit.span.start, hit.meaning != Meaning::Sign(Sign::Nothing)));
    let mut void = 0..0;
    hits.retain(|hit| {
        if hit.meaning == Meaning::Sign(Sign::Nothing) && hit.span.end > void.end {
            void = hit.span.clone();
        }
        hit.span.end > void.end
            || matches!(hit.meaning, Meaning::Label(_) | Meaning::Sign(Sign::Advice))
            || (hit.span == void && hit.meaning == Meaning::Sign(Sign::Listening))
    });
    hits
}

impl Tree {
    fn of_tables() -> Tree {
        let kinds = [(BUGS, false), (SURE, true), (WEAK, false)];
        let rows = kinds.into_iter().flat_map(|(rows, is_sure)| rows.iter().map(move |row| (row, is_sure)));
        let tables = (0..)
            .zip(rows)
            .map(|(row, (&(kind, table), is_sure))| (Meaning::Class(Class { row, kind, is_sure }), table))
            .chain(SIGNS.iter().map(|&(sign, table)| (Meaning::Sign(sign), table)))
            .chain(LABELS.iter().map(|&(label, table)| (Meaning::Label(label), table)))
            .chain(PEERS.iter().map(|&(peer, table)| (Meaning::Peer(peer), table)));
        let mut tree = Tree::default();
        for (meaning, table) in tables {
            for phrase in table.split(',').flat_map(spellings) {
                tree.insert(&phrase, meaning);
            }
        }
        tree.meanings.sort_by_key(|(node, _)| *node);
        tree.meanings.shrink_to_fit();
        tree
    }

    fn step(&self, node: Node, word: u32) -> Option<Node> {
        self.edges.get(&(node, word)).copied()
    }

    fn meanings_at(&self, node: Node) -> impl Iterator<Item = Meaning> {
        let from = &self.meanings[self.meanings.partition_point(|(its, _)| *its < node)..];
        from.iter().take_while(move |(its, _)| *its == node).map(|(_, meaning)| *meaning)
    }

    fn insert(&mut self, phrase: &str, meaning: Meaning) {
        let mut node = ROOT;
        for (index, part) in phrase.split('*').enumerate() {
            if index > 0 {
                node = self.grow(node, GAP);
            }
            for word in words(part) {
                let unused = number(self.vocabulary.len());
                let word = *self.vocabulary.entry(part[word.span].to_ascii_lowercase().into()).or_insert(unused);
                node = self.grow(node, word);
            }
        }
        self.meanings.push((node, meaning));
    }

    fn grow(&mut self, node: Node, word: u32) -> Node {
        let fresh = number(self.edges.len() + 1);
        *self.edges.entry((node, word)).or_insert(fresh)
    }
}

fn number(count: usize) -> u32 {
    u32::try_from(count).unwrap_or(GAP)
}

/// Returns a phrase once for each way to make its choices.
fn spellings(phrase: &str) -> Vec<String> {
    let mut unread =
        vec![SYNONYMS.iter().fold(phrase.to_owned(), |phrase, (name, choice)| phrase.replace(name, choice))];
    let mut done = Vec::new();
    while let Some(phrase) = unread.pop() {
        let innermost = phrase.split_once(')').and_then(|(head, tail)| Some((head.rsplit_once('(')?, tail)));
        match innermost {
            Some(((head, choices), tail)) => unread.extend(choices.split('|').map(|it| format!("{head}{it}{tail}"))),
            None => done.push(phrase),
        }
    }
    done.sort_unstable();
    done.dedup();
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_is_well_formed() {
        let tables = BUGS.iter().chain(SURE).chain(WEAK).map(|row| row.1).chain(SIGNS.iter().map(|row| row.1));
        let tables = tables.chain(LABELS.iter().map(|row| row.1)).chain(PEERS.iter().map(|row| row.1));
        for phrase in tables.flat_map(|table| table.split(',')).flat_map(spellings) {
            assert!(!phrase.contains(['$', '(', ')', '|']), "{phrase}");
            assert!(phrase.split('*').all(|part| !words(part).is_empty()), "{phrase}");
        }
    }
}
