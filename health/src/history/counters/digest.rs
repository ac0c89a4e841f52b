//! Gathers a kubelet's text without the histogram buckets that add nothing, which are most of its megabyte.

#[derive(Default)]
pub struct Digest {
    text: Vec<u8>,
    /// Where the last whole line that was kept starts, and where it ends.
    kept: (usize, usize),
}

impl Digest {
    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.text.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let (before, line) = self.text[self.kept.0..].split_at(self.kept.1 - self.kept.0);
                // Buckets are cumulative and in rising order, so of those with one count only the first matters.
                if bucket(line).is_some_and(|line| Some(line) == bucket(before)) {
                    self.text.truncate(self.kept.1);
                } else {
                    self.kept = (self.kept.1, self.text.len());
                }
            }
        }
    }

    /// [`super::parse`] makes the same of it as of all that was pushed.
    pub fn finish(self) -> String {
        String::from_utf8(self.text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

/// What stands before and after the bound of a bucket, if that is its last label.
fn bucket(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut parts = line.rsplitn(3, |byte| *byte == b'"');
    let count = parts.next()?;
    let _bound = parts.next()?;
    let series = parts.next()?;
    series.ends_with(b",le=").then_some((series, count))
}
