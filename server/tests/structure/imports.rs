//! Finds what a file takes from its own crate. It reads tokens, so that paths within macros count too.

use std::collections::HashMap;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub(crate) type ModulePath = Vec<String>;

pub(crate) fn module_of(file: &Path) -> ModulePath {
    file.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect()
}

fn is_mark(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(mark)) if mark.as_char() == wanted)
}

/// Returns the paths that begin at the first token. A list in braces gives several.
fn expand(tokens: &[TokenTree], mut path: ModulePath) -> Vec<ModulePath> {
    match tokens.first() {
        Some(TokenTree::Group(list)) if list.delimiter() == Delimiter::Brace => {
            let items: Vec<TokenTree> = list.stream().into_iter().collect();
            let items = items.split(|token| is_mark(Some(token), ',')).filter(|item| !item.is_empty());
            return items.flat_map(|item| expand(item, path.clone())).collect();
        }
        Some(TokenTree::Ident(word)) if word == "crate" => path.clear(),
        Some(TokenTree::Ident(word)) if word == "super" => _ = path.pop(),
        Some(TokenTree::Ident(word)) if word == "self" => {}
        Some(TokenTree::Ident(word)) => path.push(word.to_string()),
        _ => return vec![path],
    }
    let goes_on = is_mark(tokens.get(1), ':') && is_mark(tokens.get(2), ':');
    if goes_on { expand(&tokens[3..], path) } else { vec![path] }
}

/// Returns each path that begins with `crate` or `super`, from the root of the crate. An inline `mod tests` is skipped.
pub(crate) fn of_module(tokens: TokenStream, module: &[String]) -> Vec<ModulePath> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let before = |place: usize, steps: usize| place.checked_sub(steps).map(|place| tokens[place].to_string());
    let mut paths = Vec::new();
    for (place, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) if before(place, 2).as_deref() == Some("mod") => {
                let inner = [module, &Vec::from_iter(before(place, 1))].concat();
                paths.extend(of_module(group.stream(), &inner).into_iter().filter(|_| !is_test(&inner)));
            }
            TokenTree::Group(group) => paths.extend(of_module(group.stream(), module)),
            TokenTree::Ident(word) if word == "crate" || word == "super" => {
                let follows_super = before(place, 3).as_deref() == Some("super");
                if is_mark(tokens.get(place + 1), ':') && !follows_super {
                    paths.extend(expand(&tokens[place..], module.to_vec()));
                }
            }
            _ => {}
        }
    }
    paths
}

pub(crate) fn is_test(module: &[String]) -> bool {
    module.iter().any(|part| part == "tests")
}

/// For each name that a module exports again, the child that it comes from.
pub(crate) fn reexports(source: &str) -> HashMap<String, String> {
    let statements = source.split("use ").skip(1).filter_map(|rest| rest.split(';').next()?.parse().ok());
    let paths = statements.flat_map(|tokens: TokenStream| expand(&Vec::from_iter(tokens), Vec::new()));
    paths.filter(|path| path.len() > 1).map(|path| (path[path.len() - 1].clone(), path[0].clone())).collect()
}
