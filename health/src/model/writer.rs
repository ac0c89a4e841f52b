//! Tells which field manager wrote an object, from the times in its `managedFields`.

use crate::{Seconds, Time};

/// The clocks of the API server and of probescope can differ by this many seconds.
const CLOCK_TOLERANCE: Seconds = Seconds(2);

/// A field manager that owns a part of an object's spec, and the time of its last write.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Writer {
    pub manager: Box<str>,
    pub time: Time,
}

impl Writer {
    /// Returns the manager whose write turned `before` into `after`, if there can be only one.
    ///
    /// A write that only removes a field leaves no trace. A second write within one second leaves the same time.
    pub(crate) fn between<'a>(before: &[Writer], after: &'a [Writer], now: Time) -> Option<&'a str> {
        match after.iter().any(|writer| !before.contains(writer)) {
            true => only(after.iter().filter(|writer| !before.contains(writer))),
            false => only(after.iter()).filter(|_| after.iter().any(|last| now - last.time <= CLOCK_TOLERANCE)),
        }
    }

    /// Returns the only manager whose last write was at `time`, or in the second before it.
    pub(crate) fn at(writers: &[Writer], time: Time) -> Option<&str> {
        only(writers.iter().filter(|writer| (Seconds::ZERO..=Seconds(1)).contains(&(time - writer.time))))
    }
}

fn only<'a>(mut writers: impl Iterator<Item = &'a Writer>) -> Option<&'a str> {
    let first = writers.next()?;
    writers.all(|other| other.manager == first.manager).then_some(&first.manager)
}

/// Says who made a change, such as `ana` or `Helm`. A field manager is a program, so it never stands for a person.
pub fn author(user: Option<&str>, manager: Option<&str>) -> String {
    match (user, manager) {
        (Some(user), _) => user.to_owned(),
        (None, Some("helm")) => "Helm".to_owned(),
        (None, Some("argocd-controller")) => "Argo CD".to_owned(),
        (None, Some("kustomize-controller" | "helm-controller")) => "Flux".to_owned(),
        (None, Some("kubectl-client-side-apply")) => "kubectl apply".to_owned(),
        (None, Some(manager)) if manager.starts_with("kubectl-") => manager.replacen('-', " ", 1),
        (None, Some(manager)) => manager.to_owned(),
        (None, None) => "an unknown author".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manager_is_named_only_if_no_other_can_have_written() {
        let writers = |entries: &[(&str, i64)]| -> Vec<Writer> {
            entries.iter().map(|(manager, time)| Writer { manager: (*manager).into(), time: Time(*time) }).collect()
        };
        for (before, after, expected) in [
            (&[("helm", 1)][..], &[("helm", 100)][..], Some("helm")),
            (&[("helm", 100)], &[("helm", 100), ("kubectl-patch", 100)], Some("kubectl-patch")),
            (&[("helm", 100)], &[("helm", 100)], Some("helm")),
            (&[("helm", 1)], &[("helm", 1)], None),
            (&[("helm", 1), ("kubectl", 100)], &[("helm", 1), ("kubectl", 100)], None),
            (&[("helm", 1)], &[("helm", 50), ("kubectl-set", 100)], None),
            (&[], &[], None),
        ] {
            assert_eq!(Writer::between(&writers(before), &writers(after), Time(100)), expected, "{after:?}");
        }
    }
}
