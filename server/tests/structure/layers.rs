//! In each crate, a module imports only those before it in the code map of `docs/architecture.md`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

use crate::source::{read, rust_files};

const MAX_MODULES: usize = 16;

/// The first column of the table under the crate's heading.
fn order_in_code_map(name: &str) -> Vec<String> {
    let page = read("docs/architecture.md");
    let section = page.split_once(&format!("### `{name}`")).unwrap().1.split("\n#").next().unwrap();
    section.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

fn top_module(path: &Path) -> String {
    Path::new(path.iter().next().unwrap()).file_stem().unwrap().to_string_lossy().into_owned()
}

/// The names that `tokens` take from the root of the crate. It reads tokens, so that paths within macros count too.
/// `depth` is the number of `super`s that lead to the root.
fn names_from_root(tokens: TokenStream, depth: usize, names: &mut Vec<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is_word =
        |place: usize, word: &str| matches!(tokens.get(place), Some(TokenTree::Ident(ident)) if ident == word);
    let is_step = |place: usize, word: &str| {
        is_word(place, word) && matches!(tokens.get(place + 1), Some(TokenTree::Punct(mark)) if mark.as_char() == ':')
    };
    for (place, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_inline_module = place >= 2 && is_word(place - 2, "mod");
            names_from_root(group.stream(), depth + usize::from(is_inline_module), names);
        }
        // A step is a word and two colons.
        let steps = match is_step(place, "crate") {
            true => 1,
            false if (0..depth).all(|step| is_step(place + 3 * step, "super")) => depth,
            false => continue,
        };
        match tokens.get(place + 3 * steps) {
            Some(TokenTree::Group(list)) => {
                let items: Vec<TokenTree> = list.stream().into_iter().collect();
                let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
                names.extend(items.split(is_comma).filter_map(<[_]>::first).map(ToString::to_string));
            }
            name => names.extend(name.map(ToString::to_string)),
        }
    }
}

/// For each name that `lib.rs` exports again, the module that it comes from.
fn reexports(library: &str) -> HashMap<String, String> {
    let mut origins = HashMap::new();
    for statement in library.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let module = statement.trim_start_matches("self::").split("::").next().unwrap();
        let names = statement.rsplit("::").next().unwrap().split(|character: char| !character.is_alphanumeric());
        origins.extend(names.map(|name| (name.to_owned(), module.to_owned())));
    }
    origins
}

fn upward_imports(order: &[String], files: &[(PathBuf, String)]) -> Vec<String> {
    let origins = reexports(&files.iter().find(|(path, _)| path == Path::new("lib.rs")).unwrap().1);
    let layer = |module: &str| order.iter().position(|known| known == module);
    let mut faults = Vec::new();
    for (path, text) in files {
        let own = top_module(path);
        // A test may import any layer.
        let is_test = path.iter().any(|part| part == "tests");
        let Some(own_layer) = layer(&own).filter(|_| !is_test) else { continue };
        let mut names = Vec::new();
        names_from_root(text.parse().unwrap(), path.iter().count(), &mut names);
        for name in names {
            let module = origins.get(&name).unwrap_or(&name);
            if layer(module).is_none_or(|layer| layer > own_layer) {
                faults
                    .push(format!("{} imports crate::{name}, but {module} does not come before {own}", path.display()));
            }
        }
    }
    faults
}

#[test]
fn each_module_imports_only_those_before_it() {
    for name in ["health", "app", "server"] {
        let order = order_in_code_map(name);
        let files = rust_files(&format!("{name}/src"));
        let mut modules: BTreeSet<String> = files.iter().map(|(path, _)| top_module(path)).collect();
        modules.retain(|module| module != "lib" && module != "main");
        assert_eq!(modules, order.iter().cloned().collect(), "the code map of {name} must list its modules");
        assert!(order.len() <= MAX_MODULES, "{name} has {} top-level modules", order.len());
        let faults = upward_imports(&order, &files);
        assert!(faults.is_empty(), "in {name}/src:\n{}", faults.join("\n"));
    }
}

#[test]
fn an_upward_import_is_named_however_it_is_written() {
    let order = ["low".to_owned(), "high".to_owned()];
    let cases = [
        ("low.rs", "use crate::high::Thing;", Some("high")),
        ("low.rs", "use crate::{low::Other, high::{Thing}};", Some("high")),
        ("low.rs", "use crate::Thing;", Some("Thing")),
        ("low.rs", "fn f() { println!(\"{}\", crate::high::NAME) }", Some("high")),
        ("low.rs", "use super::high;", Some("high")),
        ("low/inner.rs", "use super::super::high;", Some("high")),
        ("low/inner.rs", "use super::high;", None),
        ("low.rs", "mod tests { use super::*; }", None),
        ("low.rs", "pub(crate) fn f() {} // crate::high", None),
        ("low/tests/inner.rs", "use crate::high::Thing;", None),
        ("high.rs", "use crate::low::Other;", None),
    ];
    for (path, text, name) in cases {
        let files = [("lib.rs".into(), "pub use high::{Thing};".to_owned()), (path.into(), text.to_owned())];
        let expected = name.map(|name| format!("{path} imports crate::{name}, but high does not come before low"));
        assert_eq!(upward_imports(&order, &files), Vec::from_iter(expected), "{text}");
    }
}
