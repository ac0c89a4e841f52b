//! Every cause is in the manual, and has a scene that shows it.

use health::Cause;
use health::assess::causes::manual_table;

use crate::causes::table;

#[test]
fn the_table_of_causes_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/diagnoses.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (before, rest) = page.split_once("--test assess -->").unwrap();
    let after = &rest[rest.find("<!-- End of").unwrap()..];
    let current = format!("{before}--test assess -->\n\n{}\n{after}", manual_table());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(page == current, "docs/diagnoses.md is stale: set UPDATE_DOCS=1");
}

#[test]
fn each_cause_has_a_scene() {
    let shown: Vec<Cause> = table().into_iter().flat_map(|(_, _, causes)| causes).collect();
    let missing: Vec<&Cause> = Cause::ALL.iter().filter(|cause| !shown.contains(cause)).collect();
    assert!(missing.is_empty(), "add a scene to `causes::table` for {missing:?}");
}

#[test]
fn each_slug_is_the_name_that_the_openapi_document_derives() {
    for cause in Cause::ALL {
        let words = cause.slug().split('-').map(|word| word[..1].to_uppercase() + &word[1..]);
        assert_eq!(words.collect::<String>(), format!("{cause:?}"));
    }
}
