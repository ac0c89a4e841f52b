//! Predicts what an edit will do to running pods.

use serde::Serialize;

use crate::model::workload::Strategy;
use crate::status::rollout::{self, Stuck, ordinal};
use crate::text::words;
use crate::{Change, Evidence, Field, ObservedPod};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    pub strategy: Replacement,
    pub summary: String,
    /// The names of the pods that will be replaced, if the pods can be read.
    pub replaces: Vec<String>,
    /// The number of pods that are ready now.
    pub(crate) serving: u32,
    /// The smallest number of pods that may be ready during the rollout.
    pub min_serving: u32,
    /// Whether the workload serves now, but may have no ready pod during the rollout.
    pub outage: bool,
    pub stuck: Option<Stuck>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Replacement {
    None,
    Rolling,
    Recreate,
    NewRevision,
    Stepped,
    Partition,
    Paused,
    OnDelete,
    FutureJobs,
}

pub fn effect(evidence: &Evidence<'_>, changes: &[Change]) -> Effect {
    let wanted = evidence.wanted;
    let serving = evidence.serving();
    let untouched = |strategy: Replacement, summary: &str| Effect {
        strategy,
        summary: summary.to_owned(),
        replaces: Vec::new(),
        serving,
        min_serving: serving,
        outage: false,
        stuck: None,
    };
    let replacing = |strategy: Replacement, how: String, first_ordinal: u32, min_serving: u32| {
        let goes =
            |observed: &&ObservedPod<'_>| observed.pod.is_active() && ordinal(evidence, observed.pod) >= first_ordinal;
        let meanwhile = match (serving, min_serving) {
            (0, _) => "None is serving now.".to_owned(),
            (_, 0) => "There may be no pod serving meanwhile.".to_owned(),
            (_, 1) => "At least 1 pod keeps serving.".to_owned(),
            (_, least) => format!("At least {least} pods keep serving."),
        };
        Effect {
            strategy,
            summary: format!("{how} {meanwhile}"),
            replaces: evidence.pods().iter().filter(goes).map(|observed| observed.pod.name.clone()).collect(),
            serving,
            min_serving,
            outage: serving > 0 && min_serving == 0,
            stuck: rollout::stuck(evidence, |_| true),
        }
    };
    let pods = words::count(wanted, "pod");
    match evidence.workload.strategy {
        _ if changes.iter().all(|change| Field::OF_ROLLOUT.contains(&change.field)) => {
            untouched(Replacement::None, "No pod is replaced.")
        }
        Strategy::Immutable => untouched(Replacement::None, "No pod is replaced."),
        Strategy::FutureJobs => {
            untouched(Replacement::FutureJobs, "Only future Jobs get the change. No pod is replaced.")
        }
        Strategy::Paused => {
            untouched(Replacement::Paused, "The rollout is paused, so no pod is replaced until it is resumed.")
        }
        Strategy::OnDelete => untouched(
            Replacement::OnDelete,
            "No pod is replaced. Each keeps its settings until you delete it (OnDelete).",
        ),
        Strategy::NewRevision if wanted == 0 => untouched(
            Replacement::NewRevision,
            "It has no pods now. By default Knative starts one, to check that the new Revision becomes ready.",
        ),
        _ if wanted == 0 => untouched(Replacement::None, "It wants no pods now. Later ones get the change."),
        Strategy::NewRevision => replacing(
            Replacement::NewRevision,
            "A new Revision starts beside the old one, and takes the traffic that is not pinned once it is ready."
                .to_owned(),
            0,
            serving,
        ),
        // The number of serving pods depends on the step weights and the traffic router, so only a lower bound is
        // given.
        Strategy::Stepped => replacing(
            Replacement::Stepped,
            format!("The change starts the rollout's steps, which replace {pods} and may wait to be promoted."),
            0,
            serving.min(1),
        ),
        Strategy::Recreate => {
            replacing(Replacement::Recreate, format!("Recreate stops {pods} before any new one starts."), 0, 0)
        }
        Strategy::Rolling { unavailable } => {
            let least = serving.min(wanted.saturating_sub(unavailable));
            replacing(Replacement::Rolling, format!("A rolling update replaces {pods}."), 0, least)
        }
        Strategy::Ordinal { partition, .. } if partition >= wanted => {
            untouched(Replacement::Partition, &format!("No pod is replaced: all are below the partition, {partition}."))
        }
        Strategy::Ordinal { unavailable, partition, ordered } => {
            // With parallel pod management, the controller stops a ready pod even while others are broken.
            let before = if ordered { wanted } else { serving };
            let spared =
                evidence.count(|observed| observed.pod.is_serving() && ordinal(evidence, observed.pod) < partition);
            let least = serving.min(before.saturating_sub(unavailable)).max(spared);
            let replaced = words::count(wanted - partition, "pod");
            let how = format!("A rolling update replaces {replaced}, stopping each before its successor starts.");
            match partition {
                0 => replacing(Replacement::Rolling, how, 0, least),
                _ => {
                    let how = format!("{how} Those below the partition, {partition}, keep their settings.");
                    replacing(Replacement::Partition, how, partition, least)
                }
            }
        }
    }
}
