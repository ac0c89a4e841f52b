//! Parses Knative Services. The chain of owners is Service > Configuration > Revision > Deployment, and each change
//! creates a new Revision.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::model::limits::{Bar, Limits, Why};
use crate::model::owner::{Layout, Origin, Rename};
use crate::model::workload::{Failed, Strategy};
use crate::parse::condition::Condition;
use crate::parse::{self, ParseError, or_default};
use crate::{Container, Field, Kind, Setting, Workload};

const DEFAULT_PORT: u16 = 8080;
const DEFAULT_TIMEOUT: i64 = 300;
const DEFAULT_NAME: &str = "user-container";
const MAX_NAME_LENGTH: usize = 63;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Service {
    spec: Spec,
    #[serde(deserialize_with = "or_default")]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    template: Revision,
    #[serde(deserialize_with = "or_default")]
    traffic: Vec<Target>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Revision {
    #[serde(deserialize_with = "or_default")]
    metadata: RevisionMeta,
    spec: RevisionSpec,
}

#[derive(Default, Deserialize)]
struct RevisionMeta {
    name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RevisionSpec {
    timeout_seconds: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    revision_name: Option<String>,
    percent: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    latest_created_revision_name: Option<String>,
    latest_ready_revision_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    traffic: Vec<Target>,
    #[serde(deserialize_with = "or_default")]
    conditions: Vec<Condition>,
}

pub(super) fn read(json: &str) -> Result<Vec<Workload>, ParseError> {
    let Service { spec, status } = parse::from_json(json)?;
    let mut workload = parse::workload(Kind::Ksvc, json)?;
    let template = Arc::make_mut(&mut workload.template);
    name_containers(&mut template.containers);
    template.containers.iter_mut().for_each(|container| container.is_behind_queue_proxy = !container.sidecar);
    let serving =
        template.containers.iter().position(|container| !container.sidecar && !container.ports.is_empty()).unwrap_or(0);
    let port_optional_in = template.containers.get_mut(serving).map(|container| {
        container.default_port = Some(container.ports.first().map_or(DEFAULT_PORT, |port| port.number));
        container.rewrite_liveness();
        container.name.clone()
    });
    // Only a Service read from a file can have its own grace period, because the cluster would not accept one.
    let grace_is = if template.grace.is_some() { Why::Unsupported } else { Why::Elsewhere };
    let timeout = spec.template.spec.timeout_seconds.filter(|seconds| *seconds > 0).unwrap_or(DEFAULT_TIMEOUT);
    template.grace = Setting::from_value(&Value::from(timeout));
    let no_hooks =
        "Knative allows no lifecycle settings. It adds a preStop hook of its own, which waits for requests to drain.";
    let no_grace = "Knative takes the pod's grace period from timeoutSeconds, which is also the request timeout, \
                    so it is not edited here.";
    let bars = [Field::PostStart, Field::PreStop, Field::StopSignal]
        .map(|field| Bar::new(field, Why::Unsupported, no_hooks))
        .into_iter()
        .chain([Bar::new(Field::Grace, grace_is, no_grace)]);
    let fixed_name = spec.template.metadata.name.filter(|name| !name.is_empty());
    let revision = fixed_name.clone().or(status.latest_created_revision_name.clone());
    let older_shares = pinned(spec.traffic.iter().filter(|target| target.revision_name != revision));
    let pinned_caution = pinned(spec.traffic.iter())
        .map(|shares| format!("{shares} That share gets the change only when spec.traffic names the new Revision."));
    workload.origin = Some(Box::new(Origin {
        limits: Limits { bars: bars.collect(), port_optional_in, aggressive_readiness: true, ..Limits::default() },
        rename: fixed_name.map(|from| Rename {
            pointer: "/spec/template/metadata/name",
            to: next_name(&from, workload.generation),
            from,
        }),
        cautions: pinned_caution.into_iter().collect(),
        hold: older_shares,
        routed: status.traffic.iter().filter_map(|target| target.revision_name.clone()).collect(),
        follows_children: true,
        ..Origin::new(&workload.key.name, Layout::Template("/spec".to_owned()))
    }));
    workload.status.revision = revision;
    if let Some((condition, what)) = failure(&status) {
        condition.mark(&mut workload, what);
    }
    Ok(vec![Workload { wanted: 0, strategy: Strategy::NewRevision, ..workload }])
}

/// Names the unnamed containers in the same way as Knative's webhook.
fn name_containers(containers: &mut [Container]) {
    let taken: std::collections::BTreeSet<String> = containers.iter().map(|container| container.name.clone()).collect();
    let alone = containers.iter().filter(|container| !container.sidecar).count() == 1;
    let mut numbered =
        (0..=u32::MAX).map(|number| format!("{DEFAULT_NAME}-{number}")).filter(|name| !taken.contains(name));
    for container in containers.iter_mut().filter(|container| container.name.is_empty()) {
        container.name = if alone { DEFAULT_NAME.to_owned() } else { numbered.next().unwrap_or_default() };
    }
}

/// Returns the next Revision name. It ends in the generation that the edit creates, so no earlier Revision has it.
fn next_name(name: &str, generation: i64) -> String {
    let is_ours = |(_, digits): &(&str, &str)| digits.parse::<u64>().is_ok();
    let stem = name.rsplit_once("-g").filter(is_ours).map_or(name, |(stem, _)| stem);
    let with = |generation: i64| {
        let suffix = format!("-g{generation}");
        stem.chars().take(MAX_NAME_LENGTH - suffix.len()).chain(suffix.chars()).collect::<String>()
    };
    Some(with(generation.saturating_add(1))).filter(|new| new != name).unwrap_or_else(|| with(0))
}

/// Returns a sentence that lists the shares of `traffic` that go to a named Revision.
fn pinned<'a>(traffic: impl Iterator<Item = &'a Target>) -> Option<String> {
    let shares = traffic.filter_map(|target| {
        Some(format!("{}% to {}", target.percent.filter(|percent| *percent > 0)?, target.revision_name.as_ref()?))
    });
    let shares = shares.collect::<Vec<_>>().join(", ");
    (!shares.is_empty()).then(|| format!("Traffic is pinned: {shares}."))
}

/// `Ready` sums up the other conditions, but `ConfigurationsReady` has the failed Revision's own message.
fn failure(status: &Status) -> Option<(&Condition, Failed)> {
    let failed = |name: &str| status.conditions.iter().find(|found| found.r#type == name && found.is_false());
    let ready = status.latest_ready_revision_name.as_ref();
    let has_fallback = ready.is_some_and(|ready| Some(ready) != status.latest_created_revision_name.as_ref())
        && failed("RoutesReady").is_none();
    let of_revision =
        failed("ConfigurationsReady").or(failed("Ready").filter(|ready| ready.has_reason("RevisionFailed")));
    of_revision
        .map(|condition| (condition, Failed::Revision { has_fallback }))
        .or(failed("Ready").map(|condition| (condition, Failed::Route)))
}
