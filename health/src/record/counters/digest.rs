//! Collects a kubelet's metrics text without the redundant histogram buckets, which are most of its megabyte.

#[derive(Default)]
pub struct Digest {
    text: Vec<u8>,
    /// The start and end offsets of the last whole line that was kept.
    kept: (usize, usize),
}

impl Digest {
    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.text.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let (before, line) = self.text[self.kept.0..].split_at(self.kept.1 - self.kept.0);
                // Buckets are cumulative and in rising order, so only the first of several with the same count matters.
                if bucket(line).is_some_and(|line| Some(line) == bucket(before)) {
                    self.text.truncate(self.kept.1);
                } else {
                    self.kept = (self.kept.1, self.text.len());
                }
            }
        }
    }

    /// Returns the collected text. [`super::parse`] gives the same result for it as for the full text.
    pub fn finish(self) -> String {
        String::from_utf8(self.text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

/// Returns the text before and after the bound of a bucket, if the bound is the last label.
fn bucket(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut parts = line.rsplitn(3, |byte| *byte == b'"');
    let count = parts.next()?;
    let _bound = parts.next()?;
    let series = parts.next()?;
    series.ends_with(b",le=").then_some((series, count))
}
