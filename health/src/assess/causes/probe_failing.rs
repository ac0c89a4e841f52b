//! A probe fails, and no event says how. The events have expired, are throttled, or may not be read.

use super::failure::Failure;
use super::{Cause, CauseFacts, Diagnosis, connection_refused};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "probe-failing",
    seen_when: "A probe fails, and no event says how",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let what = format!("fails on {}", failure.case.action(failure.kind.field()));
    let said = failure.event.and_then(|event| failure.case.quote(event));
    let hint = match (said, connection_refused::likelier_port(failure)) {
        (Some(said), _) => format!("the kubelet says “{said}”"),
        (None, Some(port)) => format!("no event says why, but the container declares port {port} instead"),
        (None, None) => "no recent event says why".to_owned(),
    };
    failure.diagnosis(Cause::ProbeFailing, &what, &hint)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![Example::new("a failure with no event", pod(json!({"readinessProbe": up()})))]
}
