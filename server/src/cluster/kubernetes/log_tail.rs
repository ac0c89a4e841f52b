//! Keeps the end of a log. The API's own `limitBytes` keeps the start, and so would cut the newest lines.

use std::collections::VecDeque;

use kube::Client;

use super::request::{Call, DEADLINE, next_piece, within};
use crate::cluster::{ClusterError, LogTail};

pub(crate) async fn read(call: Call, limit: usize, client: &Client) -> Result<LogTail, ClusterError> {
    within(DEADLINE, async {
        let mut body = call.open(client).await?.into_body();
        let mut tail = Tail::new(limit);
        while let Some(piece) = next_piece(&mut body).await? {
            tail.push(&piece);
        }
        Ok(tail.finish())
    })
    .await
}

struct Tail {
    /// The buffer keeps one byte more than the limit. That byte shows whether the first line is complete.
    bytes: VecDeque<u8>,
    limit: usize,
}

impl Tail {
    fn new(limit: usize) -> Self {
        Self { bytes: VecDeque::new(), limit }
    }

    fn push(&mut self, piece: &[u8]) {
        self.bytes.extend(piece);
        self.bytes.drain(..self.bytes.len().saturating_sub(self.limit + 1));
    }

    /// Returns the end of the log. A line whose start was cut off is dropped, because the start may have held the word
    /// that marks a credential. If that line is the only one, only its first two words are dropped.
    fn finish(mut self) -> LogTail {
        let truncated = self.bytes.len() > self.limit;
        let text = String::from_utf8_lossy(self.bytes.make_contiguous());
        let kept = match text.split_once('\n') {
            _ if !truncated => &text,
            Some((_, rest)) if !rest.is_empty() => rest,
            _ => text.splitn(3, [' ', ',', '&']).last().unwrap_or_default(),
        };
        LogTail { text: kept.into(), truncated }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_whole_lines_are_kept() {
        for (log, kept, truncated) in [
            ("one\ntwo\nsix\n", "one\ntwo\nsix\n", false),
            ("0\none\ntwo\nsix\n", "one\ntwo\nsix\n", true),
            ("token=hunter2\ntwo\nsix\n", "two\nsix\n", true),
            ("password: pw the end\n", "the end\n", true),
        ] {
            let mut tail = Tail::new(12);
            log.as_bytes().chunks(5).for_each(|piece| tail.push(piece));
            let tail = tail.finish();
            assert_eq!((tail.text, tail.truncated), (kept.into(), truncated), "{log:?}");
        }
    }
}
