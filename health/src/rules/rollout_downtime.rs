use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::model::workload::Strategy;
use crate::{Change, Field, Setting};

pub(crate) const RULE: Rule = Rule {
    name: "rollout-downtime",
    severity: Severity::Note,
    summary: "A Service selects several replicas, and the update strategy can stop all of them at once.",
    explanation: "\
With `Recreate`, or a `maxUnavailable` that covers all replicas, each rollout has a time with no ready pod. No preStop
hook can help with that. Waive this rule if two versions must never work at the same time. A workload with one replica
is left alone.",
    fix: Some(
        "Sets `maxUnavailable` to 25%. This replaces no pod. `Recreate` has no fix here. Change it in the manifest, \
         because the API server would refuse a later deploy that brings it back.",
    ),
    needs: Needs::Replicas,
    bad: "
replicas: 3
strategy:
  rollingUpdate: {maxUnavailable: 100%}
",
    good: "
replicas: 3
strategy:
  rollingUpdate: {maxUnavailable: 25%}
",
    check,
};

const SOUND_SHARE: &str = "25%";

fn check(subject: &RuleInput) -> Vec<Hit> {
    let wanted = subject.wanted;
    if wanted < 2 || !subject.gets_traffic() {
        return Vec::new();
    }
    let hit = |message: String| Hit::at(None, Field::MaxUnavailable, message + " The Service then has no ready pod.");
    match subject.strategy {
        Strategy::Recreate => {
            vec![hit(format!("The `Recreate` strategy stops all {wanted} pods before it starts a new one."))]
        }
        Strategy::Rolling { unavailable } | Strategy::Ordinal { unavailable, partition: 0, .. }
            if unavailable >= wanted =>
        {
            let from = subject.max_unavailable.as_ref().map(Setting::value);
            let fix =
                from.map(|from| Change { container: None, field: Field::MaxUnavailable, from, to: SOUND_SHARE.into() });
            vec![hit(format!("`maxUnavailable` lets a rollout stop all {wanted} pods at once.")).fixed_by(fix)]
        }
        _ => Vec::new(),
    }
}
