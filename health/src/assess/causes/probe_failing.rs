//! A probe fails, and no event says how. The events have expired, are throttled, or may not be read.

use super::failure::Failure;
use super::{Cause, CauseFacts, Certainty, Diagnosis, connection_refused};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "probe-failing",
    seen_when: "A probe fails, and no event says how",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let what = format!("fails on {}", failure.action());
    let said = failure.event.and_then(|event| failure.case.quote(event));
    let why = match (said, connection_refused::likelier_port(failure)) {
        (Some(said), _) => format!("The kubelet says {said}."),
        (None, Some(port)) => format!("No event says how it fails. The container declares port {port}, not this one."),
        (None, None) => {
            "No event says how it fails. The kubelet holds repeated events back, and old events expire.".to_owned()
        }
    };
    failure.diagnosis(
        Cause::ProbeFailing,
        Certainty::Possible,
        &failure.title("fails, and the reason is not known"),
        &what,
        &why,
    )
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a failure with no event", pod(json!({"readinessProbe": up()}))),
        Example::new(
            "a fault after a start that used up the events",
            pod(json!({"readinessProbe": up()}))
                .fails(Readiness, REFUSED, 25, 1, 120)
                .turns(true, 130)
                .turns(false, 160),
        ),
    ]
}
