//! The diagnosis stays one way from facts to a verdict.

use crate::imports::{self, is_test, module_of};
use crate::source::rust_files;

/// Returns each import by a module under `diagnose/<folder>` of something else under one of `forbidden`.
fn imports_of(folder: &str, forbidden: &[&str]) -> Vec<String> {
    let files = rust_files("health/src").into_iter().map(|(file, text)| (module_of(&file), text));
    let files: Vec<_> = files.filter(|(module, _)| module.len() > 2 && module[..2] == ["diagnose", folder]).collect();
    assert!(!files.is_empty(), "there is no diagnose/{folder}");
    let mut found = Vec::new();
    for (module, text) in files {
        let is_forbidden = |path: &Vec<String>| {
            matches!(&path[..], [top, part, ..] if top == "diagnose" && forbidden.contains(&part.as_str()))
                && !path.starts_with(&module[..3])
        };
        let paths = imports::of_module(text.parse().unwrap(), &module).into_iter().filter(is_forbidden);
        found.extend(paths.map(|path| format!("{} imports {}", module.join("::"), path.join("::"))));
    }
    found
}

#[test]
fn no_hypothesis_or_cause_imports_another() {
    let causes = ["probe", "pod", "stop", "workload"];
    for folder in causes {
        assert_eq!(imports_of(folder, &[&causes[..], &["choose"]].concat()), [""; 0]);
    }
}

#[test]
fn the_facts_know_no_cause_and_no_wording() {
    assert_eq!(imports_of("facts", &["Cause", "cause", "claim", "probe", "wording"]), [""; 0]);
}

#[test]
fn no_cause_is_named_outside_diagnose() {
    for name in ["health", "app", "server"] {
        for (file, text) in rust_files(&format!("{name}/src")) {
            let module = module_of(&file);
            let source = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let is_variant = |rest: &str| rest.starts_with(char::is_uppercase) && !rest.starts_with("ALL");
            let names_one = source.split("Cause::").skip(1).any(is_variant);
            let may_name = module[0] == "diagnose" || is_test(&module);
            assert!(may_name || !names_one, "{name}/src/{} names a cause: add a field to `Traits`", file.display());
        }
    }
}
