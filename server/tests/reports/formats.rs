use health::view::report::Report;
use probescope::report_formats::Format;
use serde_json::{Value, json};

use crate::support::{CART, app, check, written};

const ALL: [Format; 5] = [Format::Text, Format::Json, Format::Sarif, Format::Csv, Format::Html];

/// With a finding, a waiver and a document that cannot be read.
fn sample() -> Report {
    let slow = CART
        .replace("port: web", "port: http")
        .replace("name: cart", "name: tray")
        .replace("  namespace: shop\n", "  annotations: {probescope/ignore-slow-restart: It must flush.}\n");
    let report = check(format!("{CART}---\n{slow}      terminationGracePeriodSeconds: 600\n---\na: [\n"));
    Report { probescope: "1.2.3", ..report }
}

fn rows(report: &Report) -> Vec<Vec<String>> {
    let text = written(report, Format::Csv);
    csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn text_gives_the_place_the_lines_the_reason_and_the_fix() {
    insta::assert_snapshot!("text", written(&sample(), Format::Text));
}

#[test]
fn json_keeps_its_names() {
    insta::assert_snapshot!("json", written(&sample(), Format::Json));
}

#[test]
fn csv_has_a_row_for_each_container_and_for_what_was_not_read() {
    let rows = rows(&sample());
    let filled = |row: &Vec<String>| {
        let cells = rows[0].iter().zip(row).filter(|(_, cell)| !cell.is_empty());
        String::from_iter(cells.map(|(heading, cell)| format!("{heading}: {cell}\n")))
    };
    insta::assert_snapshot!("csv", Vec::from_iter(rows[1..].iter().map(filled)).join("\n"));
}

#[test]
fn sarif_ties_each_result_to_a_rule_and_a_line() {
    let mut report = sample();
    report.workloads[0].file = Some("./my charts/app.yaml".to_owned());
    let log: Value = serde_json::from_str(&written(&report, Format::Sarif)).unwrap();
    let run = &log["runs"][0];
    let [result] = run["results"].as_array().unwrap().as_slice() else { unreachable!("one finding is not waived") };
    assert_eq!(run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], result["ruleId"]);
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20charts/app.yaml"}, "region": {"startLine": 14}})
    );
    assert_eq!((&result["level"], &run["invocations"][0]["executionSuccessful"]), (&json!("error"), &json!(false)));
}

#[test]
fn no_cell_can_act_as_a_formula() {
    for name in ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\\t=1", "a;=1"] {
        let report = check(app("", "image: a").replace("name: app", &format!("name: \"{name}\"")));
        let cells = rows(&report).concat();
        assert!(cells.iter().any(|cell| cell.contains('\'')), "{name}");
        assert!(cells.iter().flat_map(|cell| cell.split(';')).all(|it| !it.trim().starts_with(['=', '+', '-', '@'])));
    }
}

#[test]
fn no_format_holds_an_env_value_or_a_credential() {
    let container = "env: [{name: A, value: hunter2}], \
        livenessProbe: {httpGet: {port: web, httpHeaders: [{name: Authorization, value: Bearer hunter2}]}}, \
        readinessProbe: {exec: {command: ['mysql --password=hunter2']}}, ports: [{name: http, containerPort: 80}]";
    let report = check(app("", container));
    assert!(report.findings().any(|(_, found)| found.finding.rule == "secret-in-header"));
    for format in ALL {
        assert!(!written(&report, format).contains("hunter2"), "{format:?}");
    }
}

#[test]
fn markup_and_control_characters_stay_text() {
    let report = check(CART.replace("name: cart", r#"name: "</title><script>\e[2J\nx""#));
    let page = written(&report, Format::Html);
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;"));
    assert!(written(&report, Format::Text).contains(r"<script>\u001b[2J\u000ax"));
}

#[test]
fn a_partial_report_says_so_in_every_format() {
    let marks = ["Not everything could be read", "not valid YAML", "not valid YAML", "not valid YAML", "is partial"];
    for (format, mark) in ALL.into_iter().zip(marks) {
        assert!(
            written(&sample(), format).contains(mark) && !written(&check(CART), format).contains(mark),
            "{format:?}"
        );
    }
}
