//! Splits a stream into documents before parsing, so that a broken document does not hide the rest.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Fault, limits};

/// A line is read in pieces of this size, because a whole JSON file may be on one line.
const PIECE: u64 = 64 << 10;
const HELM_WORDS: [&str; 7] = [".Values", ".Release.", ".Chart.", ".Capabilities.", "include \"", "toYaml", "nindent"];

pub(crate) struct Documents<'a> {
    input: Box<dyn BufRead + 'a>,
    read: u64,
    /// The next piece, and its line.
    piece: String,
    line: u32,
    begins_document: bool,
    after_json: bool,
    /// The first line of this document that holds Helm template syntax.
    pub(crate) helm_line: Option<u32>,
    /// Why the input ended early.
    pub(crate) fault: Option<Fault>,
}

pub(crate) fn is_helm(text: &str) -> bool {
    text.split_once("{{").is_some_and(|(_, action)| HELM_WORDS.iter().any(|word| action.contains(word)))
}

pub(crate) fn is_document_start(line: &str) -> bool {
    line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

impl<'a> Documents<'a> {
    pub(crate) fn new(input: impl Read + 'a) -> Self {
        let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(input);
        let mut documents = Self {
            input: Box::new(BufReader::with_capacity(PIECE as usize, text)),
            read: 0,
            piece: "\n".to_owned(),
            line: 0,
            begins_document: false,
            after_json: false,
            helm_line: None,
            fault: None,
        };
        documents.advance();
        documents.begins_document = true;
        documents
    }

    /// Skips the rest of this document, and returns the line number at which the next one starts.
    pub(crate) fn next_document(&mut self) -> Option<u32> {
        while self.next_piece(|_| ()) {}
        (self.begins_document, self.helm_line) = (false, None);
        (!self.piece.is_empty()).then_some(self.line)
    }

    /// Passes the next piece of this document to `take`. Returns whether there was a piece.
    pub(crate) fn next_piece(&mut self, take: impl FnOnce(&str)) -> bool {
        if self.begins_document || self.piece.is_empty() {
            return false;
        }
        let text = self.piece.trim_start();
        if self.helm_line.is_none() && !text.starts_with('#') && (self.piece.starts_with("{{") || is_helm(text)) {
            self.helm_line = Some(self.line);
        }
        take(&self.piece);
        self.advance();
        true
    }

    fn advance(&mut self) {
        let begins_line = self.piece.ends_with('\n');
        self.line = self.line.saturating_add(begins_line.into());
        if let Err(error) = self.read_piece() {
            self.piece.clear();
            self.fault = Some(Fault { line: None, message: error.to_string() });
        }
        if begins_line {
            // Files that were joined with cat keep their byte-order marks.
            if self.piece.starts_with('\u{feff}') {
                self.piece.remove(0);
            }
            // A `%YAML` directive is turned into a comment. It belongs to the next document, and has no effect there.
            if self.piece.starts_with("%YAML") {
                self.piece.insert(0, '#');
            }
            self.begins_document = is_document_start(&self.piece) || (self.after_json && self.piece.starts_with('{'));
        }
        // JSON objects can follow one another with no `---` between them, as jq prints them.
        if !self.piece.trim_end().is_empty() {
            let at_margin = !begins_line || self.piece.starts_with(['{', '}']);
            self.after_json = at_margin && self.piece.trim_end().ends_with('}') && !self.piece.starts_with("{{");
        }
    }

    fn read_piece(&mut self) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.piece).into_bytes();
        bytes.clear();
        self.input.by_ref().take(PIECE).read_until(b'\n', &mut bytes)?;
        // A piece must not end in the middle of a UTF-8 character.
        while bytes.last().is_some_and(|last| !last.is_ascii())
            && let Some(&next @ 0x80..0xC0) = self.input.fill_buf()?.first()
        {
            bytes.push(next);
            self.input.consume(1);
        }
        self.read += bytes.len() as u64;
        if self.read > limits::INPUT {
            return Err(io::Error::other(limits::input_exceeded()));
        }
        if bytes.contains(&0) {
            return Err(io::Error::other("This is not text in UTF-8, or in UTF-16 with a byte-order mark."));
        }
        self.piece = String::from_utf8(bytes).map_err(io::Error::other)?;
        Ok(())
    }
}
