//! Every cause is in the manual, under the name that the JSON API gives it.

use super::{Cause, Traits};

/// Returns the table of causes in `docs/diagnoses.md`.
fn manual_table() -> String {
    let rows = Cause::ALL.iter().map(|cause| {
        let Traits { slug, seen_when, fix, .. } = cause.traits();
        format!("| `{slug}` | {seen_when} | {} |\n", fix.unwrap_or("None"))
    });
    format!("| Cause | Seen when | Fix |\n|---|---|---|\n{}", rows.collect::<String>())
}

#[test]
fn the_table_of_causes_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/diagnoses.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (before, rest) = page.split_once("--lib -->").unwrap();
    let after = &rest[rest.find("<!-- End of").unwrap()..];
    let current = format!("{before}--lib -->\n\n{}\n{after}", manual_table());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(page == current, "docs/diagnoses.md is stale: set UPDATE_DOCS=1");
}

#[test]
fn each_slug_is_the_name_that_the_openapi_document_derives() {
    for cause in Cause::ALL {
        let words = cause.slug().split('-').map(|word| word[..1].to_uppercase() + &word[1..]);
        assert_eq!(words.collect::<String>(), format!("{cause:?}"));
    }
}
