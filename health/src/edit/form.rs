//! The form for one setting holds its value when the form opened, and turns a draft into a new value.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Draft;
use crate::model::handler::handler_keys;
use crate::model::limits::Limits;
use crate::model::template::{NamedPort, Protocol, grace_of};
use crate::{Container, Field, Port, Probe, ProbeKind, Problem, Setting, Timing, Workload};

/// A part of a [`super::Sheet`].
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Form {
    pub container: Option<String>,
    pub field: Field,
    /// The value that was stored when the form opened.
    pub from: Value,
    /// The value that the draft is applied to: `from`, a copy of another setting, or a suggestion.
    pub base: Value,
    pub(crate) pod_grace: Value,
    pub ports: Vec<NamedPort>,
    /// These limits are only for the form. An edit is checked against the workload's own limits.
    #[serde(default)]
    pub limits: Limits,
}

impl Form {
    /// Opens a form on `base` if given, else on the stored value, else on a sensible new setting.
    pub fn open(workload: &Workload, container: Option<&str>, field: Field, base: Option<Value>) -> (Form, Draft) {
        let from = Setting::value_of(workload.setting(container, field));
        let owner = container.and_then(|name| workload.template.container(name));
        let base = base.or_else(|| owner?.in_force(field).map(Setting::value));
        let mut limits = workload.limits();
        limits.bars.retain(|bar| bar.concerns(container, field));
        let can_sleep = limits.reason(container, field, Some("sleep")).is_none();
        let form = Form {
            container: container.filter(|_| field.is_of_container()).map(str::to_owned),
            field,
            base: base.unwrap_or_else(|| if from.is_null() { starter(field, owner, can_sleep) } else { from.clone() }),
            from,
            pod_grace: Setting::value_of(workload.template.grace.as_ref()),
            ports: owner.map(|container| container.all_ports().cloned().collect()).unwrap_or_default(),
            limits,
        };
        let draft = Draft::of(field, &form.base);
        (form, draft)
    }

    /// Returns the setting as the draft has it.
    pub fn drafted(&self, draft: &Draft) -> Value {
        draft.apply(self.field, &self.base)
    }

    /// Returns what the API server would reject. Each problem names the input that it concerns.
    pub fn problems(&self, draft: &Draft) -> Vec<Problem> {
        let setting = self.drafted(draft);
        let container = self.container.as_deref();
        let grace = grace_of(&self.pod_grace);
        let mut own = self.limits.problems(container, self.field, &setting, grace);
        own.extend(self.limits.bar(container, self.field, &setting).map(|bar| Problem {
            path: bar.part.clone().filter(|part| !setting[part].is_object()).unwrap_or_default(),
            message: bar.reason.clone(),
        }));
        own.into_iter().map(|problem| Problem { path: self.input_for(&problem.path, draft), ..problem }).collect()
    }

    /// Returns the reason why the input or handler with this name is disabled.
    pub fn barred(&self, input: &str) -> Option<&str> {
        self.limits.reason(self.container.as_deref(), self.field, Some(input))
    }

    /// Returns the name of the input that holds `path` of the setting.
    pub fn input_for(&self, path: &str, draft: &Draft) -> String {
        let header = path.strip_prefix("httpGet.httpHeaders[").and_then(|rest| rest.split_once(']')?.0.parse().ok());
        match header.and_then(|index| draft.filled_headers().nth(index)) {
            Some((row, _)) => format!("header-{row}"),
            None if !self.field.has_handler() => "value".to_owned(),
            None if path.is_empty() => "handler".to_owned(),
            None if path.starts_with("exec") => "command".to_owned(),
            None => path.rsplit('.').next().unwrap_or(path).to_owned(),
        }
    }

    /// Explains which port the drafted port name refers to. The API server accepts a name that the container lacks.
    pub fn port_hint(&self, draft: &Draft) -> Option<Result<String, String>> {
        let (probe, _) = Probe::read(&self.drafted(draft));
        let Port::Name(name) = probe.handler.port()? else { return None };
        Some(match self.ports.iter().find(|declared| declared.name.as_ref() == Some(name)) {
            Some(NamedPort { number, protocol: Protocol::Tcp, .. }) => Ok(format!("{name} is port {number}.")),
            Some(other) => {
                Ok(format!("{name} is port {}. The kubelet connects to it over TCP.", other.number_with_protocol()))
            }
            None => Err(format!("This container has no port named {name}, so the kubelet could not run this.")),
        })
    }
}

/// Returns the initial value of a new setting. A new probe copies the handler of another probe of the container, or
/// else uses the container's first port.
fn starter(field: Field, container: Option<&Container>, can_sleep: bool) -> Value {
    let siblings = [Field::LivenessProbe, Field::ReadinessProbe, Field::StartupProbe];
    let sibling = siblings.into_iter().find_map(|sibling| container?.setting(sibling));
    let handler_of = |setting: &Setting| {
        let stored = setting.value();
        handler_keys(&stored).into_iter().map(|key| (key.to_owned(), stored[key].clone())).collect::<Value>()
    };
    let mut probe = sibling.map(handler_of).unwrap_or_else(|| {
        let mut http = json!({"path": "/"});
        if let Some(port) =
            container.filter(|container| container.default_port.is_none()).and_then(|container| container.ports.first())
        {
            http["port"] = port.name.as_deref().map_or(port.number.into(), Value::from);
        }
        json!({"httpGet": http})
    });
    match field {
        Field::StartupProbe => {
            probe[Timing::Failures.key()] = 30.into();
            container.inspect(|container| container.spell_out_port(&mut probe));
            probe
        }
        Field::LivenessProbe | Field::ReadinessProbe => probe,
        Field::PostStart => json!({"exec": {"command": []}}),
        Field::PreStop if can_sleep => json!({"sleep": {"seconds": 5}}),
        Field::PreStop => json!({"exec": {"command": ["sleep", "5"]}}),
        _ => Value::Null,
    }
}

/// Returns a copy of `source` without the keys that `target` may not have.
pub fn adapt_copy(source: &Value, target: Field) -> Value {
    let handlers = handler_keys(source);
    let mut copy = source.clone();
    if let Value::Object(entries) = &mut copy {
        entries.retain(|key, _| match target.probe() {
            None => handlers.contains(&key.as_str()),
            Some(ProbeKind::Readiness) => key != Field::Grace.key(),
            Some(_) => key != Timing::Successes.key(),
        });
    }
    copy
}
