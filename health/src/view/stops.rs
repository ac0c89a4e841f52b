//! Lists the recent stops of each container.

use serde::Serialize;

use crate::record::stops::{Circumstance, Ending};
use crate::text::words;
use crate::{Evidence, Seconds, Time};

/// How one container stopped in the last deleted pods.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContainerStops {
    pub container: String,
    /// The stops in a few sentences. Those with older settings count only if there are no others.
    pub summary: String,
    /// The stops, newest first.
    pub recent: Vec<Stop>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Stop {
    pub pod: String,
    /// The time at which the pod was deleted.
    pub began: Time,
    /// The seconds from the deletion to the exit, or `null` if that is not known. It can be off by one second.
    pub seconds: Option<Seconds>,
    pub grace_seconds: Seconds,
    pub ending: Ending,
    pub exit_code: Option<i32>,
    pub circumstance: Circumstance,
    /// Whether the settings that decided this stop have been changed since.
    pub outdated: bool,
}

pub(super) fn of(evidence: &Evidence<'_>) -> Vec<ContainerStops> {
    let mut all = Vec::new();
    for (container, stops) in evidence.stops_by_container() {
        let recent = stops.into_iter().rev().map(|(pod, stop)| Stop {
            pod: pod.pod.clone(),
            began: pod.began,
            seconds: stop.seconds,
            grace_seconds: pod.grace_seconds,
            ending: stop.ending,
            exit_code: stop.exit_code,
            circumstance: pod.circumstance,
            outdated: evidence.has_changed_since(pod, stop),
        });
        let recent: Vec<Stop> = recent.collect();
        all.push(ContainerStops { container: container.to_owned(), summary: summary(&recent), recent });
    }
    all
}

fn summary(recent: &[Stop]) -> String {
    let is_current = recent.iter().any(|stop| !stop.outdated && stop.ending != Ending::Unknown);
    let ending = |ending: Ending| -> Vec<&Stop> {
        recent.iter().filter(|stop| stop.ending == ending && !(is_current && stop.outdated)).collect()
    };
    let pods = |stops: &[&Stop]| words::count(i64::try_from(stops.len()).unwrap_or(i64::MAX), "pod");
    let killed = ending(Ending::Killed);
    let exited = ending(Ending::Exited);
    let unknown = ending(Ending::Unknown);
    let measured = killed.len() + exited.len();
    let lengths = || exited.iter().filter_map(|stop| stop.seconds);
    let exits = lengths().min().zip(lengths().max()).zip(exited.first()).map(|((least, most), newest)| {
        let took = if least == most { format!("{most}") } else { format!("{} to {most}", least.0) };
        format!("{} exited after {took}, of a grace period of {}.", pods(&exited), words::seconds(newest.grace_seconds))
    });
    let sentences = [
        killed.first().map(|newest| words::killed(killed.len(), measured, newest.grace_seconds)),
        exits,
        (measured > 0 && !is_current).then(|| "The settings have changed since.".to_owned()),
        (!unknown.is_empty()).then(|| format!("It is not known how {} stopped.", pods(&unknown))),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
