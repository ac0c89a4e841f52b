//! The editor's model holds one setting and its value when the form opened, and turns a draft into changes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Draft;
use super::draft::parse;
use crate::model::handler::handler_keys;
use crate::model::limits::Limits;
use crate::model::template::{DEFAULT_GRACE, NamedPort, Protocol};
use crate::model::validate;
use crate::{Change, Container, Field, Port, Probe, ProbeKind, Problem, Setting, Timing, Workload};

/// The name of the input for the pod's grace period in a hook's form. A longer sleep needs both to change in one patch.
pub const POD_GRACE_PATH: &str = "podGraceSeconds";

/// The state of a form. It is sent in a hidden input, so the server keeps nothing between requests.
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
        limits.bars.retain(|bar| bar.concerns(container, field) || bar.field == Field::Grace);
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
        let mut draft = Draft::of(field, &form.base);
        if field.is_hook() {
            draft.set(POD_GRACE_PATH, Draft::of(Field::Grace, &form.pod_grace).get("value"));
        }
        (form, draft)
    }

    /// Goes back from a review to the form that would give the same `changes`.
    pub fn reopen(workload: &Workload, changes: &[Change]) -> Option<(Form, Draft)> {
        let (change, grace) = Form::editable(changes)?;
        let (mut form, mut draft) =
            Form::open(workload, change.container.as_deref(), change.field, Some(change.to.clone()));
        form.from = change.from.clone();
        if let Some(grace) = grace {
            form.pod_grace = grace.from.clone();
            draft.set(POD_GRACE_PATH, Draft::of(Field::Grace, &grace.to).get("value"));
        }
        Some((form, draft))
    }

    fn editable(changes: &[Change]) -> Option<(&Change, Option<&Change>)> {
        match changes {
            [change, ..] if change.to.is_null() && change.field.has_handler() => None,
            [change] => Some((change, None)),
            [hook, grace] if hook.field.is_hook() && grace.field == Field::Grace => Some((hook, Some(grace))),
            _ => None,
        }
    }

    pub fn changes(&self, draft: &Draft) -> Vec<Change> {
        let to = draft.apply(self.field, &self.base);
        let mut changes =
            vec![Change { container: self.container.clone(), field: self.field, from: self.from.clone(), to }];
        let grace = self.drafted_grace(draft);
        if grace != self.pod_grace {
            changes.push(Change { container: None, field: Field::Grace, from: self.pod_grace.clone(), to: grace });
        }
        changes
    }

    pub(crate) fn drafted_grace(&self, draft: &Draft) -> Value {
        let typed = draft.input(POD_GRACE_PATH).filter(|_| self.field.is_hook());
        typed.map_or_else(|| self.pod_grace.clone(), |text| parse(POD_GRACE_PATH, text))
    }

    /// Returns what the API server would reject. Each problem names the input that it concerns.
    pub fn problems(&self, draft: &Draft) -> Vec<Problem> {
        let grace = self.drafted_grace(draft);
        let setting = draft.apply(self.field, &self.base);
        let container = self.container.as_deref();
        let mut own = self.limits.problems(container, self.field, &setting, grace.as_i64().unwrap_or(DEFAULT_GRACE));
        own.extend(self.limits.bar(container, self.field, &setting).map(|bar| Problem {
            path: bar.part.clone().filter(|part| !setting[part].is_object()).unwrap_or_default(),
            message: bar.reason.clone(),
        }));
        let mut problems: Vec<Problem> =
            own.into_iter().map(|problem| Problem { path: self.input_for(&problem.path, draft), ..problem }).collect();
        if grace != self.pod_grace {
            let of_grace = validate::problems(Field::Grace, &grace, DEFAULT_GRACE).into_iter();
            problems.extend(of_grace.map(|problem| Problem { path: POD_GRACE_PATH.to_owned(), ..problem }));
        }
        problems
    }

    /// Returns the reason why the input or handler with this name is disabled.
    pub fn barred(&self, input: &str) -> Option<&str> {
        match input {
            POD_GRACE_PATH => self.limits.reason(None, Field::Grace, None),
            part => self.limits.reason(self.container.as_deref(), self.field, Some(part)),
        }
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
        let (probe, _) = Probe::read(&draft.apply(self.field, &self.base));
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
