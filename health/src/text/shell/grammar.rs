//! Follows the grammar that bash and ash share, with the additions of either. It builds no tree.

use super::tokens::{CLOSING_WORDS, Read, Stop, Token, Tokens};

const CASE_ENDS: [&str; 3] = [";;", ";&", ";;&"];
/// Each of these can change how the words after it are read.
const UNFOLLOWED_WORDS: [&str; 4] = ["alias", "coproc", "select", "time"];
const OPENING_WORDS: [&str; 7] = ["if", "while", "until", "for", "case", "{", "!"];

pub(super) fn read(script: &str) -> Read {
    let tokens = &mut Tokens::new(script, list);
    list(tokens)?;
    match tokens.take()? {
        (Token::End, _) => Ok(()),
        other => Err(Stop::at(&other)),
    }
}

/// Takes the next token if it is one of these operators or reserved words.
fn eat(tokens: &mut Tokens<'_>, wanted: &[&str]) -> Read<bool> {
    let is_there = match tokens.peek()?.0 {
        Token::Word(word) => wanted.contains(&&*word),
        Token::Operator(operator) => wanted.contains(&operator),
        Token::Descriptor | Token::End => false,
    };
    if is_there {
        tokens.take()?;
    }
    Ok(is_there)
}

fn skip_lines(tokens: &mut Tokens<'_>) -> Read {
    while eat(tokens, &["\n"])? {}
    Ok(())
}

/// Reads commands up to a token that cannot start one. Returns their number.
fn list(tokens: &mut Tokens<'_>) -> Read<usize> {
    let mut count = 0;
    loop {
        skip_lines(tokens)?;
        match tokens.peek()?.0 {
            Token::End => return Ok(count),
            Token::Operator(operator) if operator == ")" || CASE_ENDS.contains(&operator) => return Ok(count),
            Token::Word(word) if CLOSING_WORDS.contains(&&*word) => return Ok(count),
            _ => count += 1,
        }
        tokens.nested(command)?;
        while eat(tokens, &["&&", "||", "|", "|&"])? {
            skip_lines(tokens)?;
            tokens.nested(command)?;
        }
        if !eat(tokens, &[";", "&", "\n"])? {
            return Ok(count);
        }
    }
}

/// The word that has opened a compound command, and its position.
#[derive(Clone, Copy)]
struct Opening(&'static str, usize);

impl Opening {
    fn expect(self, tokens: &mut Tokens<'_>, closing: &'static str) -> Read {
        if eat(tokens, &[closing])? { Ok(()) } else { Err(self.lacks(&tokens.peek()?, closing)) }
    }

    fn lacks(self, found: &(Token<'_>, usize), closing: &'static str) -> Stop {
        let Opening(opening, at) = self;
        if found.0 == Token::End { Stop::Unclosed { opening, closing, at } } else { Stop::at(found) }
    }

    /// Reads at least one command. `closing` is named if the script ends first.
    fn body(self, tokens: &mut Tokens<'_>, closing: &'static str) -> Read {
        if list(tokens)? > 0 { Ok(()) } else { Err(self.lacks(&tokens.peek()?, closing)) }
    }

    fn until(self, tokens: &mut Tokens<'_>, closing: &'static str) -> Read {
        self.body(tokens, closing)?;
        self.expect(tokens, closing)
    }
}

fn command(tokens: &mut Tokens<'_>) -> Read {
    let next @ (_, at) = &tokens.peek()?;
    let first = match &next.0 {
        Token::Word(word) if CLOSING_WORDS.contains(&&**word) => return Err(Stop::at(next)),
        Token::Word(word) if UNFOLLOWED_WORDS.contains(&&**word) => return Err(Stop::Unsure),
        Token::Word(word) => OPENING_WORDS.into_iter().chain(["[[", "function"]).find(|known| known == word),
        Token::Operator("(") => Some("("),
        _ => None,
    };
    let Some(first) = first else { return simple_command(tokens) };
    tokens.take()?;
    let opening = Opening(first, *at);
    match first {
        // bash accepts a `!` without a command.
        "!" if matches!(tokens.peek()?.0, Token::End | Token::Operator(";" | "\n")) => return Ok(()),
        "!" => return tokens.nested(command),
        "(" if tokens.skip_arithmetic()? => {}
        "(" => opening.until(tokens, ")")?,
        "{" => opening.until(tokens, "}")?,
        "if" => condition(tokens, opening)?,
        "for" => for_loop(tokens, opening)?,
        "case" => case(tokens, opening)?,
        // For dash, these two start a simple command, which cannot be unfinished.
        "[[" => return test(tokens).map_err(|_| Stop::Unsure),
        "function" => return function(tokens).map_err(|_| Stop::Unsure),
        _ => {
            opening.until(tokens, "do")?;
            opening.until(tokens, "done")?;
        }
    }
    redirections(tokens)
}

fn condition(tokens: &mut Tokens<'_>, opening: Opening) -> Read {
    loop {
        opening.until(tokens, "then")?;
        opening.body(tokens, "fi")?;
        if !eat(tokens, &["elif"])? {
            break;
        }
    }
    if eat(tokens, &["else"])? {
        opening.body(tokens, "fi")?;
    }
    opening.expect(tokens, "fi")
}

fn eat_word(tokens: &mut Tokens<'_>) -> Read<bool> {
    let is_word = matches!(tokens.peek()?.0, Token::Word(_));
    if is_word {
        tokens.take()?;
    }
    Ok(is_word)
}

fn for_loop(tokens: &mut Tokens<'_>, opening: Opening) -> Read {
    if !(eat_word(tokens)? || (eat(tokens, &["("])? && tokens.skip_arithmetic()?)) {
        return Err(opening.lacks(&tokens.peek()?, "do"));
    }
    skip_lines(tokens)?;
    if eat(tokens, &["in"])? {
        while eat_word(tokens)? {}
    }
    eat(tokens, &[";"])?;
    skip_lines(tokens)?;
    if eat(tokens, &["{"])? {
        return opening.until(tokens, "}");
    }
    opening.expect(tokens, "do")?;
    opening.until(tokens, "done")
}

fn case(tokens: &mut Tokens<'_>, opening: Opening) -> Read {
    eat_word(tokens)?;
    skip_lines(tokens)?;
    opening.expect(tokens, "in")?;
    loop {
        skip_lines(tokens)?;
        if eat(tokens, &["esac"])? {
            return Ok(());
        }
        eat(tokens, &["("])?;
        loop {
            match tokens.take()? {
                (Token::Word(_), _) => {}
                end @ (Token::End, _) => return Err(opening.lacks(&end, "esac")),
                // dash takes any token as a pattern.
                _ => return Err(Stop::Unsure),
            }
            if !eat(tokens, &["|"])? {
                break;
            }
        }
        opening.expect(tokens, ")")?;
        list(tokens)?;
        if !eat(tokens, &CASE_ENDS)? {
            return opening.expect(tokens, "esac");
        }
    }
}

fn test(tokens: &mut Tokens<'_>) -> Read {
    if eat(tokens, &["]]"])? {
        return Err(Stop::Unsure);
    }
    loop {
        match tokens.take()?.0 {
            Token::Word(word) if word == "]]" => break,
            Token::Operator("&&" | "||") => skip_lines(tokens)?,
            Token::Word(word) if !CLOSING_WORDS.contains(&&*word) && !OPENING_WORDS[..6].contains(&&*word) => {}
            Token::Operator("(" | ")" | "<" | ">" | "|") => {}
            _ => return Err(Stop::Unsure),
        }
    }
    redirections(tokens)?;
    // ash takes a word here as one more argument.
    if matches!(tokens.peek()?.0, Token::Word(_)) { Err(Stop::Unsure) } else { Ok(()) }
}

fn function(tokens: &mut Tokens<'_>) -> Read {
    eat_word(tokens)?;
    if eat(tokens, &["("])? && !eat(tokens, &[")"])? {
        return Err(Stop::Unsure);
    }
    skip_lines(tokens)?;
    if tokens.peek()?.0 == Token::Word("{".into()) { tokens.nested(command) } else { Err(Stop::Unsure) }
}

/// Reads the redirections after a compound command.
fn redirections(tokens: &mut Tokens<'_>) -> Read {
    while redirection(tokens)? {}
    Ok(())
}

fn redirection(tokens: &mut Tokens<'_>) -> Read<bool> {
    let operator = match tokens.peek()?.0 {
        Token::Descriptor => return tokens.take().map(|_| true),
        Token::Operator(operator) if operator.contains(['<', '>']) => operator,
        _ => return Ok(false),
    };
    tokens.take()?;
    let is_document = matches!(operator, "<<" | "<<-");
    // dash expands nothing in a delimiter, so nothing there can be unclosed.
    match tokens.take().map_err(|stop| if is_document { Stop::Unsure } else { stop })? {
        (Token::Word(word), _) if is_document => tokens.expect_document(&word, operator == "<<-")?,
        (Token::Word(_), _) => {}
        (Token::Descriptor, _) => return Err(Stop::Unsure),
        (Token::Operator("&" | "|" | "&&" | "||"), _) if operator.starts_with('&') => return Err(Stop::Unsure),
        other => return Err(Stop::at(&other)),
    }
    // dash reads `&>` as the end of one command and the start of another.
    let starts_command = matches!(tokens.peek()?.0, Token::Word(_) | Token::Operator("("));
    if operator.starts_with('&') && starts_command { Err(Stop::Unsure) } else { Ok(true) }
}

fn simple_command(tokens: &mut Tokens<'_>) -> Read {
    let mut words = 0_usize;
    let mut is_redirected = false;
    loop {
        match tokens.peek()? {
            // Some versions of ash allow a redirection before a compound command.
            (Token::Word(word), _) if words == 0 && OPENING_WORDS.contains(&&*word) => return Err(Stop::Unsure),
            (Token::Operator("("), _) if words == 0 => return Err(Stop::Unsure),
            // BusyBox reads a test wherever it stands.
            (Token::Word(word), _) if word == "[[" => return Err(Stop::Unsure),
            (Token::Word(_), _) => words += tokens.take().map(|_| 1)?,
            bracket @ (Token::Operator("("), _) if words == 1 && !is_redirected => {
                tokens.take()?;
                if !eat(tokens, &[")"])? {
                    return Err(Stop::at(&bracket));
                }
                skip_lines(tokens)?;
                return tokens.nested(command);
            }
            _ if redirection(tokens)? => is_redirected = true,
            other if words == 0 && !is_redirected => return Err(Stop::at(&other)),
            _ => return Ok(()),
        }
    }
}
