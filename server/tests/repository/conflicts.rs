//! An edit is laid over a source that may have changed since.

use serde_json::json;

use crate::support::{PROBE, Repo, cart, timeout_edit, with_chart};

#[test]
fn an_edit_changes_only_the_fields_that_it_changed_in_the_cluster() {
    for newer in [
        PROBE.replace("/healthz", "/livez") + "  failureThreshold: 10\n",
        PROBE.replace("8080", "${PORT}"),
        PROBE.replace("httpGet:\n    path: /healthz", "tcpSocket:"),
    ] {
        let repo = Repo::new(&[("cart.yaml", &cart(&newer))]);
        for _ in 0..2 {
            repo.raise_timeout("--to cart.yaml").expect(0, &[]);
            assert_eq!(repo.text("cart.yaml"), cart(&newer.replace("timeoutSeconds: 1", "timeoutSeconds: 5")));
        }
    }
}

#[test]
fn a_default_in_the_edit_equals_a_field_that_the_source_leaves_out() {
    let repo = Repo::new(&[("cart.yaml", &cart(&PROBE.replace("  timeoutSeconds: 1\n", "")))]);
    repo.raise_timeout("--to cart.yaml").expect(0, &[]);
    assert_eq!(repo.text("cart.yaml"), cart(&PROBE.replace(": 1\n", ": 5\n")));
}

#[test]
fn a_third_value_is_a_conflict_that_shows_all_three_and_writes_nothing() {
    let grace = json!({"field": "terminationGracePeriodSeconds", "from": 30, "to": 60});
    for (source, said) in [
        (PROBE.replace(": 1\n", ": 3\n"), ["before the edit: 1\n", "after the edit:  5\n", "in the source:   3\n"]),
        (PROBE.replace(": 1\n", ": ${TIMEOUT}\n"), ["timeoutSeconds", "${TIMEOUT}", "Change it where that is set"]),
        (String::new(), ["liveness probe of app", "timeoutSeconds: 5", "in the source:   not set"]),
    ] {
        let repo = Repo::new(&[("cart.yaml", &cart(&source))]);
        repo.unchanged_by(|repo| repo.edit("cart --to .", &[grace.clone(), timeout_edit()])).expect(1, &said);
    }
}

#[test]
fn a_probe_that_was_changed_since_is_neither_removed_nor_replaced() {
    let repo = Repo::new(&[("cart.yaml", &cart(&PROBE.replace("/healthz", "/livez")))]);
    let probe = timeout_edit()["from"].take();
    for (from, to) in [(&probe, &json!(null)), (&json!(null), &probe)] {
        let change = json!({"container": "app", "field": "livenessProbe", "from": from, "to": to});
        repo.unchanged_by(|repo| repo.edit("cart --to .", &[change])).expect(1, &["/livez", "/healthz"]);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_keeps_its_newer_values_too() {
    let newer = "livenessProbe:\n  httpGet: {path: /livez}\n";
    let repo = with_chart(&[("prod.yaml", newer), ("slow.yaml", "livenessProbe: {timeoutSeconds: 9}\n")]);
    repo.raise_timeout("--to shop --values prod.yaml").expect(0, &[]);
    assert_eq!(repo.text("prod.yaml"), format!("{newer}  timeoutSeconds: 5\n"));
    repo.unchanged_by(|repo| repo.raise_timeout("--to shop --values slow.yaml")).expect(1, &["in the source:   9"]);
}
