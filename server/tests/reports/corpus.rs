//! Other projects' manifests, which are read from `$PROBESCOPE_THIRD_PARTY/corpus`.

use std::fs;
use std::path::Path;

use health::rules::Severity;
use health::view::report::Report;
use serde_json::{Value, json};

use crate::support::{check, outcome};

/// Each file's name and text. Empty where the variable is not set.
pub(crate) fn files() -> Vec<(String, String)> {
    let Some(third_party) = std::env::var_os("PROBESCOPE_THIRD_PARTY").filter(|it| !it.is_empty()) else {
        return Vec::new();
    };
    let folder = Path::new(&third_party).join("corpus");
    let entries = fs::read_dir(&folder).map_err(|error| format!("{}: {error}", folder.display())).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.retain(|name| name.ends_with(".yaml"));
    names.sort();
    names.into_iter().map(|name| (name.clone(), fs::read_to_string(folder.join(name)).unwrap())).collect()
}

fn required_files() -> Vec<(String, String)> {
    let files = files();
    assert!(!files.is_empty(), "PROBESCOPE_THIRD_PARTY must name a folder with manifests in corpus/");
    files
}

fn describe(report: &Report) -> String {
    let mut text = String::new();
    for entry in &report.workloads {
        text += &format!("  {}\n", health::view::report::Identity::of(entry).title());
        for found in &entry.findings {
            let finding = &found.finding;
            let line = found.line.unwrap();
            let message = if finding.severity == Severity::Note { "" } else { &finding.message };
            text += format!("    {line}: {} {} {message}", finding.severity.name(), finding.rule).trim_end();
            text += "\n";
        }
    }
    text
}

#[test]
#[ignore = "needs PROBESCOPE_THIRD_PARTY"]
fn every_workload_is_found_and_the_findings_are_those_that_were_judged_true() {
    let mut all = String::new();
    for (name, text) in required_files() {
        let report = check(&text);
        assert!(report.unread.is_empty() && !report.workloads.is_empty(), "{name}: {:?}", report.unread);
        all += &format!("{name}\n{}", describe(&report));
    }
    insta::assert_snapshot!("corpus", all);
}

#[test]
#[ignore = "needs PROBESCOPE_THIRD_PARTY"]
fn ordinary_variations_give_the_same_findings() {
    for (name, text) in required_files() {
        let documents: Vec<Value> = serde_saphyr::from_multiple(&text).unwrap();
        let mut sorted = json!({"apiVersion": "v1", "items": documents, "kind": "List"});
        sorted.sort_all_objects();
        let variations = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            format!("---\n# nothing\n---\n{}\n---", text.trim_end()),
            String::from_iter(documents.iter().map(|document| format!("{document:#}\n"))),
            sorted.to_string(),
            serde_saphyr::to_string(&sorted).unwrap(),
        ];
        let expected = outcome(&check(&text));
        for (number, variation) in variations.iter().enumerate() {
            assert_eq!(outcome(&check(variation)), expected, "{name}, variation {number}");
        }
    }
}
