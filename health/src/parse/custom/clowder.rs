//! Parses ClowdApps. Each entry of `deployments` and `jobs` describes one container, and is a separate workload.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::model::limits::{Bar, Why};
use crate::model::owner::{Layout, Origin};
use crate::model::workload::Strategy;
use crate::parse::{self, ParseError, or_default};
use crate::{Field, Kind, Setting, Workload};

#[derive(Default, Deserialize)]
#[serde(default)]
struct App<'a> {
    #[serde(borrow)]
    spec: Spec<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    deployments: Vec<Entry<'a>>,
    #[serde(borrow, deserialize_with = "or_default")]
    jobs: Vec<Entry<'a>>,
    disabled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    name: String,
    #[serde(borrow)]
    pod_spec: Option<&'a RawValue>,
    replicas: Option<u32>,
    min_replicas: Option<u32>,
    web: bool,
    #[serde(deserialize_with = "or_default")]
    web_services: WebServices,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WebServices {
    #[serde(deserialize_with = "or_default")]
    public: WebService,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WebService {
    enabled: bool,
}

pub(super) fn read(json: &str) -> Result<Vec<Workload>, ParseError> {
    let App { spec } = parse::from_json(json)?;
    let app = parse::without_template(Kind::ClowdApp, json)?;
    let deployments = spec.deployments.iter().enumerate().map(|(index, entry)| {
        let mut workload = of_entry(&app, &spec, format!("/spec/deployments/{index}"), entry)?;
        workload.wanted = entry.replicas.or(entry.min_replicas).unwrap_or(1);
        workload.strategy = Strategy::Rolling { unavailable: workload.wanted / 4 };
        if entry.web || entry.web_services.public.enabled {
            Arc::make_mut(&mut workload.template)
                .containers
                .iter_mut()
                .for_each(|container| container.injected = default_probes());
        }
        Ok(workload)
    });
    let jobs = spec.jobs.iter().enumerate().map(|(index, entry)| {
        let mut workload = of_entry(&app, &spec, format!("/spec/jobs/{index}"), entry)?;
        if let Some(origin) = &mut workload.origin {
            let reason = "Clowder ignores lifecycle settings and the grace period of a job.";
            let ignored = [Field::PostStart, Field::PreStop, Field::StopSignal, Field::Grace];
            origin.limits.bars = ignored.map(|field| Bar::new(field, Why::Unsupported, reason)).into();
            origin.limits.runs_to_completion = true;
        }
        Ok(Workload { wanted: 0, strategy: Strategy::FutureJobs, ..workload })
    });
    deployments.chain(jobs).collect()
}

/// Builds the workload for one entry. Its Deployment or CronJob and its container are all named `<app>-<entry>`.
fn of_entry(app: &Workload, spec: &Spec<'_>, pointer: String, entry: &Entry<'_>) -> Result<Workload, ParseError> {
    let mut workload = app.clone();
    workload.key.name = format!("{}-{}", app.key.name, entry.name);
    let (mut template, hash) = parse::lone_container(&workload.key.name, entry.pod_spec.map_or("{}", RawValue::get))?;
    template.containers.iter_mut().for_each(|container| container.has_unknown_ports = true);
    let layout = Layout::LoneContainer(format!("{pointer}/podSpec"));
    let disabled = "This ClowdApp is disabled, so Clowder passes no change on until it is enabled again.";
    let origin = Origin {
        entry: Some((pointer, entry.name.clone())),
        cautions: spec.disabled.then(|| disabled.to_owned()).into_iter().collect(),
        follows_children: true,
        ..Origin::new(&app.key.name, layout)
    };
    Ok(Workload { template: Arc::new(template), template_hash: hash, origin: Some(Box::new(origin)), ..workload })
}

/// Returns Clowder's default probes. Their port is set by the ClowdEnvironment, and is read from the Deployment.
fn default_probes() -> Vec<(Field, Setting)> {
    let probe = |(field, delay): (Field, i64)| {
        let probe = json!({"httpGet": {"path": "/healthz"}, "initialDelaySeconds": delay, "periodSeconds": 30});
        Some((field, Setting::from_value(&probe)?))
    };
    [(Field::LivenessProbe, 10), (Field::ReadinessProbe, 45)].into_iter().filter_map(probe).collect()
}
