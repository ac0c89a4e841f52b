//! In each crate, a module imports only those before it in the code map of `docs/architecture.md`. One level deeper,
//! the modules of a folder form no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::imports::{self, is_test, module_of, reexports};
use crate::source::{read, rust_files};

const CRATES: [&str; 3] = ["health", "app", "server"];
/// Some modules of these folders still import each other. Take a folder out when its last circle is gone. Add none.
const WITH_CIRCLES: &[&str] = &[
    "health/model",
    "health/ownership",
    "health/parse",
    "health/probe_check",
    "health/rules",
    "health/view",
    "server/index",
    "server/manifest",
    "server/repository",
    "server/service",
];

type Files = [(PathBuf, String)];

/// The first column of the table under the crate's heading.
fn order_in_code_map(name: &str) -> Vec<String> {
    let page = read("docs/architecture.md");
    let section = page.split_once(&format!("### `{name}`")).unwrap().1.split("\n#").next().unwrap();
    section.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

/// Returns the imports between the children of `parent`: the file, its child, the name that it uses, and that name's
/// child.
fn imports_below<'a>(parent: &[String], files: &'a Files) -> Vec<(&'a Path, String, String, String)> {
    let root = parent.first().map_or(PathBuf::from("lib.rs"), |name| Path::new(name).with_extension("rs"));
    let origins = reexports(&files.iter().find(|(path, _)| *path == root).unwrap().1);
    let mut found = Vec::new();
    for (file, text) in files {
        let module = module_of(file);
        let Some([own, ..]) = module.strip_prefix(parent).filter(|_| !is_test(&module)) else { continue };
        for path in imports::of_module(text.parse().unwrap(), &module) {
            if let Some([name, ..]) = path.strip_prefix(parent) {
                found.push((file.as_path(), own.clone(), name.clone(), origins.get(name).unwrap_or(name).clone()));
            }
        }
    }
    found
}

fn upward_imports(order: &[String], files: &Files) -> Vec<String> {
    let layer = |module: &str| order.iter().position(|known| known == module);
    let is_upward = |own: &str, other: &str| layer(own).is_some_and(|own| layer(other).is_none_or(|other| other > own));
    let upward = imports_below(&[], files).into_iter().filter(|(_, own, _, other)| is_upward(own, other));
    upward
        .map(|(file, own, name, other)| {
            format!("{} imports crate::{name}, but {other} does not come before {own}", file.display())
        })
        .collect()
}

/// Returns the modules of `folder` that cannot be put in order, with what they import of each other.
fn unordered(folder: &str, files: &Files) -> BTreeMap<String, BTreeSet<String>> {
    let mut needs: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (_, own, _, other) in imports_below(&[folder.to_owned()], files) {
        needs.entry(own.clone()).or_default().extend((own != other).then_some(other));
    }
    loop {
        let left: BTreeSet<String> = needs.keys().cloned().collect();
        needs.values_mut().for_each(|others| others.retain(|other| left.contains(other)));
        needs.retain(|_, others| !others.is_empty());
        if needs.len() == left.len() {
            return needs;
        }
    }
}

fn top_modules(files: &Files) -> BTreeSet<String> {
    files.iter().map(|(path, _)| module_of(path).remove(0)).filter(|name| name != "lib" && name != "main").collect()
}

#[test]
fn each_module_imports_only_those_before_it() {
    for name in CRATES {
        let order = order_in_code_map(name);
        let files = rust_files(&format!("{name}/src"));
        assert_eq!(
            top_modules(&files),
            order.iter().cloned().collect(),
            "the code map of {name} must list its modules"
        );
        let faults = upward_imports(&order, &files);
        assert!(faults.is_empty(), "in {name}/src:\n{}", faults.join("\n"));
    }
}

#[test]
fn the_modules_of_a_folder_form_no_circle() {
    let mut faults = Vec::new();
    for name in CRATES {
        let files = rust_files(&format!("{name}/src"));
        for folder in top_modules(&files) {
            let (circles, folder) = (unordered(&folder, &files), format!("{name}/{folder}"));
            match (circles.is_empty(), WITH_CIRCLES.contains(&folder.as_str())) {
                (false, false) => faults.push(format!("{folder} has a circle among {circles:?}")),
                (true, true) => faults.push(format!("{folder} has no circle any more, so take it out of the list")),
                _ => {}
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_name_that_the_folder_exports_again() {
    let folder = |second: &str| {
        let files =
            [("a.rs", "pub use self::one::Thing;"), ("a/one.rs", "use super::two::Other;"), ("a/two.rs", second)];
        unordered("a", &files.map(|(path, text)| (path.into(), text.to_owned()))).into_keys().collect::<Vec<_>>()
    };
    assert_eq!(folder("use crate::a::Thing;"), ["one", "two"]);
    assert!(folder("use crate::b::Thing;").is_empty());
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
