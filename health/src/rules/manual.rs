//! Generates `docs/rules.md` from the rules.

use super::{Needs, RULES, Rule};

const INTRODUCTION: &str = "\
# Rules

<!-- Generated from health/src/rules/. To rewrite it: UPDATE_DOCS=1 cargo test -p health --lib -->

A finding is a problem in a workload's configuration. An `error` is a setting that cannot work. A `warning` causes
problems under stress, or very likely does not work as meant. A `note` is advice. A fix is an ordinary edit, with a
review and an undo. Jobs and bare Pods are immutable, so their findings have no fixes.

These are never findings:

- A probe's port number that no container declares, or that another container declares.
- A check that liveness shares with readiness, if liveness waits longer.
- A Job without probes.

To waive a rule, annotate the workload or its pod template. Its findings are then listed apart, with the reason. If you
cannot annotate it, add a waiver to [the policy](check.md#the-policy-file).

```yaml
metadata:
  annotations:
    probescope/ignore-slow-restart: Compaction must finish, even after a failed probe.
```

| Rule | Severity | Fires when |
|---|---|---|
";

fn manual() -> String {
    let row = |rule: &Rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, rule.severity.name(), rule.summary);
    std::iter::once(INTRODUCTION.to_owned()).chain(RULES.iter().map(row)).chain(RULES.iter().map(section)).collect()
}

fn section(rule: &Rule) -> String {
    let Rule { name, summary, explanation, bad, good, .. } = rule;
    let needs = match rule.needs {
        Needs::Nothing => "",
        Needs::Policy => "\n\nThe rule reports nothing without `--require`. The examples assume `--require readiness`.",
        Needs::Services => "\n\nThe rule reports nothing if the namespace's Services cannot be seen.",
        Needs::Balancer => "\n\nThe examples assume a Service of the type `LoadBalancer`.",
        Needs::Replicas => {
            "\n\nThe rule reports nothing if the namespace's Services cannot be seen. The examples are a part of a \
             Deployment's spec."
        }
        Needs::Survey => {
            "\n\nThe rule reports nothing if the namespace's Services cannot be seen. The examples are the spec of a Service \
             `cart`. The pods of the Deployment `cart` have the label `app: cart`, and declare port 8080 as `http`."
        }
        Needs::MeasuredStart => {
            "\n\nThe rule reports nothing until a start has been measured. The examples assume one of 55 s."
        }
        Needs::CustomOwner => "\n\nThe examples are the template of a Knative Service.",
    };
    let severity = rule.severity.name();
    let fix = rule.fix.unwrap_or("None is offered.");
    format!(
        "\n## {name}\n\n`{severity}`: {summary}\n\n{explanation}{needs}\n\n\
         Bad:\n\n```yaml{bad}```\n\nGood:\n\n```yaml{good}```\n\n**Fix.** {fix}\n"
    )
}

#[test]
fn the_manual_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, manual()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == manual(), "docs/rules.md is stale: set UPDATE_DOCS=1");
}
