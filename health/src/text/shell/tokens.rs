//! Cuts a shell script into words and operators. A word can hold a whole script, which the grammar then reads.

use std::borrow::Cow;

/// Scripts nest no deeper than this, so that none can overflow the stack.
const MAX_DEPTH: usize = 32;
/// A longer operator comes before those that it starts with.
const OPERATORS: [&str; 24] = [
    ";;&", "<<<", "<<-", "&>>", ";;", ";&", "&&", "||", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|", ";", "&", "|",
    "(", ")", "<", ">", "\n",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Word(Cow<'a, str>),
    /// The number before a redirection, as in `2>`.
    Descriptor,
    Operator(&'static str),
    End,
}

/// Why the reading stopped. An error holds no text of the script, because that may be a credential.
#[derive(Debug)]
pub(super) enum Stop {
    Unexpected {
        what: Option<&'static str>,
        at: usize,
    },
    Unclosed {
        opening: &'static str,
        closing: &'static str,
        at: usize,
    },
    EndsEarly,
    /// The shells differ here, or the reader cannot follow.
    Unsure,
}

pub(super) type Read<T = ()> = Result<T, Stop>;

pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// The next token, with the position of its start.
    ahead: Option<(Token<'a>, usize)>,
    /// The delimiters of the here-documents that start on the next line, and whether tabs may precede each.
    documents: Vec<(String, bool)>,
    depth: usize,
    /// Reads the commands of a substitution, up to its `)`.
    read_list: fn(&mut Tokens<'a>) -> Read<usize>,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str, read_list: fn(&mut Tokens<'a>) -> Read<usize>) -> Self {
        Tokens { text, at: 0, ahead: None, documents: Vec::new(), depth: 0, read_list }
    }

    pub(super) fn peek(&mut self) -> Read<(Token<'a>, usize)> {
        let next = self.take()?;
        self.ahead = Some(next.clone());
        Ok(next)
    }

    pub(super) fn take(&mut self) -> Read<(Token<'a>, usize)> {
        if let Some(next) = self.ahead.take() {
            return Ok(next);
        }
        self.skip_blanks();
        let start = self.at;
        let is_process = self.rest().starts_with(b"<(") || self.rest().starts_with(b">(");
        let operator = OPERATORS.into_iter().find(|operator| self.rest().starts_with(operator.as_bytes()));
        let token = match operator.filter(|_| !is_process) {
            Some(operator) => self.operator(operator)?,
            None if self.rest().is_empty() => Token::End,
            None => self.word()?,
        };
        Ok((token, start))
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == MAX_DEPTH {
            return Err(Stop::Unsure);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub(super) fn expect_document(&mut self, delimiter: &str, strips_tabs: bool) -> Read {
        let plain = delimiter.replace(['\'', '"', '\\'], "");
        if plain.is_empty() || !plain.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.!".contains(&byte)) {
            return Err(Stop::Unsure);
        }
        self.documents.push((plain, strips_tabs));
        Ok(())
    }

    /// Skips the rest of `((…))`, if the `(` that was just taken is the first of two.
    pub(super) fn skip_arithmetic(&mut self) -> Read<bool> {
        if !self.eat("(") {
            return Ok(false);
        }
        let mut open = 0_usize;
        loop {
            match self.next_byte() {
                Some(b'(') => open += 1,
                Some(b')') if open > 0 => open -= 1,
                Some(b')') if self.eat(")") => return Ok(true),
                None | Some(b')' | b'\'' | b'"' | b'`' | b'\\' | b'\n') => return Err(Stop::Unsure),
                Some(_) => {}
            }
        }
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.rest().first().copied().inspect(|_| self.at += 1)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text.as_bytes());
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    fn rest_of_line(&mut self) -> &'a [u8] {
        let line = self.rest().split(|byte| *byte == b'\n').next().unwrap_or_default();
        self.at += line.len();
        line
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.eat("#") {
            self.rest_of_line();
        }
    }

    fn operator(&mut self, operator: &'static str) -> Read<Token<'a>> {
        self.at += operator.len();
        if operator == "\n" {
            std::mem::take(&mut self.documents).iter().try_for_each(|(end, tabs)| self.skip_document(end, *tabs))?;
        } else if matches!(self.rest(), [b'\\', b'\n', b'&' | b'|' | b';' | b'<' | b'>' | b'(' | b'\\', ..]) {
            // The operator goes on in the next line.
            return Err(Stop::Unsure);
        }
        Ok(Token::Operator(operator))
    }

    fn skip_document(&mut self, delimiter: &str, strips_tabs: bool) -> Read {
        let mut is_continued = false;
        loop {
            while strips_tabs && self.eat("\t") {}
            let line = self.rest_of_line();
            let has_more = self.eat("\n");
            match line.strip_prefix(delimiter.as_bytes()) {
                Some([]) if !is_continued => return Ok(()),
                // In a substitution, bash also ends the document at `EOF)`.
                Some(tail) if tail.is_empty() || tail.contains(&b')') => return Err(Stop::Unsure),
                _ if !has_more => return Err(Stop::Unsure),
                _ => is_continued = line.ends_with(b"\\"),
            }
        }
    }

    fn word(&mut self) -> Read<Token<'a>> {
        let start = self.at;
        loop {
            let so_far = self.text.as_bytes().get(start..self.at).unwrap_or_default();
            match (so_far, self.rest()) {
                (_, [b'<' | b'>', b'(', ..]) => {
                    self.at += 2;
                    self.substitution().map_err(|_| Stop::Unsure)?;
                }
                ([b'!'], [b'(', ..]) => return Err(Stop::Unsure),
                ([.., b'=' | b'?' | b'*' | b'+' | b'@' | b'!'], [b'(', ..]) => self.nested(Self::array_or_pattern)?,
                ([_, ..], [b'<' | b'>', ..]) if so_far.iter().all(u8::is_ascii_digit) => return Ok(Token::Descriptor),
                // In bash, an index may hold blanks, and `{name}>` names a descriptor.
                ([b'{', .., b'}'], [b'<' | b'>', ..]) => return Err(Stop::Unsure),
                (_, [] | [b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', ..]) => {
                    if has_open_index(so_far) {
                        return Err(Stop::Unsure);
                    }
                    break;
                }
                _ => self.part(false)?,
            }
        }
        let text = self.text.get(start..self.at).ok_or(Stop::Unsure)?;
        Ok(Token::Word(if text.contains("\\\n") { text.replace("\\\n", "").into() } else { text.into() }))
    }

    /// Skips one character of a word, with all that it opens.
    fn part(&mut self, is_quoted: bool) -> Read {
        let at = self.at;
        match self.next_byte() {
            Some(b'\\') => _ = self.next_byte(),
            Some(b'\'') if !is_quoted => self.until("'", "'", at, |tokens| Ok(_ = tokens.next_byte()))?,
            Some(b'"') => self.until("\"", "\"", at, |tokens| tokens.part(true))?,
            Some(b'`') => self.until("`", "`", at, Self::escaped_byte)?,
            Some(b'$') => self.expansion(is_quoted, at)?,
            _ => {}
        }
        Ok(())
    }

    fn escaped_byte(&mut self) -> Read {
        self.eat("\\");
        self.next_byte();
        Ok(())
    }

    fn until(
        &mut self,
        opening: &'static str,
        closing: &'static str,
        at: usize,
        step: impl Fn(&mut Self) -> Read,
    ) -> Read {
        self.nested(|tokens| {
            while !tokens.eat(closing) {
                if tokens.rest().is_empty() {
                    return Err(Stop::Unclosed { opening, closing, at });
                }
                step(tokens)?;
            }
            Ok(())
        })
    }

    fn expansion(&mut self, is_quoted: bool, at: usize) -> Read {
        match self.rest() {
            [b'[', ..] | [b'\\', b'\n', ..] | [b'{', b' ' | b'\t' | b'\n' | b'|', ..] => Err(Stop::Unsure),
            [b'$', b'(' | b'{' | b'\'', ..] => Err(Stop::Unsure),
            [b'(', ..] => {
                self.at += 1;
                if self.skip_arithmetic()? { Ok(()) } else { self.substitution() }
            }
            [b'{', inner @ ..] => {
                // dash skips a wrong character after the name.
                let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_#:".contains(byte);
                let is_odd = |byte: &u8| b"$\\`'".contains(byte) || (*byte == b'"' && inner.contains(&b'}'));
                if inner.iter().find(|byte| !is_name(byte)).is_some_and(is_odd) {
                    return Err(Stop::Unsure);
                }
                self.at += 1;
                self.until("${", "}", at, |tokens| match tokens.rest() {
                    [b'\'', ..] if is_quoted => Err(Stop::Unsure),
                    _ => tokens.part(is_quoted),
                })
            }
            // Only some shells know an escaped quote in `$'…'`.
            [b'\'', quoted @ ..] if !is_quoted => {
                let text = quoted.split(|byte| *byte == b'\'').next().unwrap_or_default();
                if text.ends_with(b"\\") { Err(Stop::Unsure) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    fn substitution(&mut self) -> Read {
        let at = self.at;
        let outer = std::mem::take(&mut self.documents);
        self.nested(self.read_list)?;
        let closing = self.take()?;
        if !std::mem::replace(&mut self.documents, outer).is_empty() {
            return Err(Stop::Unsure);
        }
        match closing {
            (Token::Operator(")"), _) => Ok(()),
            (Token::End, _) => Err(Stop::Unclosed { opening: "$(", closing: ")", at }),
            other => Err(Stop::at(&other)),
        }
    }

    /// Skips the brackets of bash's `name=(…)` or `@(…)`.
    fn array_or_pattern(&mut self) -> Read {
        self.at += 1;
        loop {
            match self.take().map_err(|_| Stop::Unsure)?.0 {
                Token::Operator(")") => return Ok(()),
                Token::Word(_) | Token::Operator("|" | "\n") => {}
                _ => return Err(Stop::Unsure),
            }
        }
    }
}

fn has_open_index(word: &[u8]) -> bool {
    let name = word.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    name > 0 && word.get(name) == Some(&b'[') && !word.contains(&b']')
}

pub(super) const CLOSING_WORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Stop {
    /// Returns the error for a token that may not stand where it does.
    pub(super) fn at((token, at): &(Token<'_>, usize)) -> Stop {
        let what = match token {
            Token::End => return Stop::EndsEarly,
            Token::Operator(operator) => Some(*operator),
            Token::Word(word) => CLOSING_WORDS.into_iter().find(|known| known == word),
            Token::Descriptor => None,
        };
        Stop::Unexpected { what, at: *at }
    }
}
