//! Records where a workload's settings are in its file. This record is kept instead of the object, which may be large.

use health::rules::{Finding, Remarks, Spot, Unknown};
use health::view::report::{Line, Located};
use health::{Change, Field, Timing, Workload, edit};
use serde_json::Value;

use super::node::{Data, YamlNode};
use super::{excerpt, strays};

pub(crate) struct Source {
    pub(crate) line: u32,
    pub(crate) remarks: Remarks,
    containers: Vec<(String, u32)>,
    settings: Vec<(Option<String>, Field, YamlNode)>,
    /// The key and line of each stray in `remarks`.
    strays: Vec<Line>,
}

impl Source {
    pub(super) fn new(object: &YamlNode, workload: &Workload) -> Source {
        let entry = workload.origin.as_ref().and_then(|origin| object.at(&origin.entry.as_ref()?.0));
        let mut source = Source {
            line: entry.unwrap_or(object).line,
            remarks: Remarks::default(),
            containers: Vec::new(),
            settings: Vec::new(),
            strays: Vec::new(),
        };
        let place = |container: Option<&String>, field| {
            edit::place(workload, &Change { container: container.cloned(), field, from: Value::Null, to: Value::Null })
                .ok()
        };
        let grace = place(None, Field::Grace).map(|place| place.setting).unwrap_or_default();
        let pod = grace.rsplit_once('/').map_or("", |(pod, _)| pod);
        source.keep(None, Field::Grace, object.at(&grace));
        for field in Field::OF_ROLLOUT {
            source.keep(None, field, place(None, field).and_then(|place| object.at(&place.setting)));
        }
        let mut found = Vec::new();
        let mut is_lone = false;
        for name in workload.template.containers.iter().map(|container| &container.name) {
            let Some(pointer) = place(Some(name), Field::ReadinessProbe).and_then(|place| place.container) else {
                continue;
            };
            let Some(container) = object.at(&pointer) else { continue };
            source.containers.push((name.clone(), container.line));
            for field in Field::OF_CONTAINER {
                let parent = if field.is_under_lifecycle() { container.get("lifecycle") } else { Some(container) };
                let unknown = parent.filter(|parent| matches!(parent.data, Data::Unknown(_)));
                source.keep(Some(name), field, unknown.or_else(|| parent?.get(field.key())));
            }
            if container.get("ports").is_some_and(YamlNode::has_unknown) {
                source.remarks.unknowns.push((Some(name.clone()), Unknown::Ports));
            }
            is_lone = pointer == pod;
            found.extend(strays::in_container(name, container, is_lone));
        }
        found.extend(strays::above_containers(object, pod, is_lone));
        (source.remarks.strays, source.strays) = found.into_iter().unzip();
        source
    }

    fn keep(&mut self, container: Option<&String>, field: Field, setting: Option<&YamlNode>) {
        let Some(setting) = setting else { return };
        if setting.has_unknown() {
            let is_number =
                |key: &str| key == Field::Grace.key() || Timing::ALL.iter().any(|timing| timing.key() == key);
            let only_numbers = !setting.entries().is_empty()
                && setting.entries().iter().all(|(key, entry)| is_number(key) || !entry.has_unknown());
            let unknown = if only_numbers { Unknown::Timing } else { Unknown::Setting(field) };
            self.remarks.unknowns.push((container.cloned(), unknown));
        }
        self.settings.push((container.cloned(), field, setting.clone()));
    }

    /// Adds the line and an excerpt to a finding. A finding about an absent setting points at its container.
    pub(crate) fn locate(&self, finding: Finding) -> Located {
        let stray = if let Spot::Stray(index) = finding.spot { self.strays.get(index) } else { None };
        let setting = self
            .settings
            .iter()
            .find(|(container, field, _)| *container == finding.container && *field == finding.field);
        let container = self.containers.iter().find(|(name, _)| Some(name) == finding.container.as_ref());
        let (line, excerpt) = match (stray, setting, container) {
            (Some(line), ..) => (line.number, vec![line.clone()]),
            (_, Some((.., node)), _) => {
                let within = match &finding.spot {
                    Spot::Path(path) => format!("/{}", path.replace(['.', '['], "/").replace(']', "")),
                    _ => String::new(),
                };
                let culprit = node.trail(&within).last().unwrap_or(node);
                (culprit.line, excerpt::of(finding.field.key(), node))
            }
            (.., Some((_, line))) => (*line, Vec::new()),
            _ => (self.line, Vec::new()),
        };
        Located { line: Some(line), excerpt, ..Located::new(finding) }
    }
}
