//! Finds where each setting of a workload is stored in its source object.

use super::Refusal;
use crate::model::owner::Layout;
use crate::{Change, Field, Workload};

/// JSON pointers into the object that [`Workload::source`] names.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The pointer to the container, or `None` for a setting of the pod or the workload.
    pub container: Option<String>,
    pub setting: String,
}

pub fn place(workload: &Workload, change: &Change) -> Result<Place, Refusal> {
    let kind = workload.key.kind;
    let key = change.field.key();
    if let Some(reason) = kind.cannot_hold(change.field) {
        return Err(change.invalid("", reason));
    }
    let layout = workload.origin.as_ref().map(|origin| &origin.layout);
    let (spec, pod_spec) = match layout {
        None => ("/spec", format!("{}/spec", kind.facts().template)),
        Some(Layout::Template(spec)) => (spec.as_str(), format!("{spec}/template/spec")),
        Some(Layout::LoneContainer(all)) => (all.as_str(), all.clone()),
    };
    let refuse = |message: String| Refusal::Invalid { container: None, field: Some("container".to_owned()), message };
    match (&change.container, change.field) {
        (None, Field::Grace) => Ok(Place { container: None, setting: format!("{pod_spec}/{key}") }),
        (None, Field::ProgressDeadline) => Ok(Place { container: None, setting: format!("{spec}/{key}") }),
        (None, Field::MaxUnavailable) => match kind.strategy_key().filter(|_| workload.max_unavailable.is_some()) {
            Some(strategy) => Ok(Place { container: None, setting: format!("{spec}/{strategy}/rollingUpdate/{key}") }),
            None => Err(change.invalid("", format!("This {} has no {key} that can be edited here.", kind.title()))),
        },
        (_, Field::Service) => Err(change.invalid("", "A Service cannot be edited here.".to_owned())),
        (None, _) => Err(refuse(format!("{key} belongs to a container: name one."))),
        (Some(_), field) if !field.is_of_container() => Err(refuse(format!("{key} belongs to no container."))),
        (Some(name), field) => {
            let Some(container) = workload.template.container(name) else {
                return Err(refuse(format!(
                    "There is no container or native sidecar named {name}. One that is injected into the pods cannot be edited."
                )));
            };
            let list = if container.sidecar { "initContainers" } else { "containers" };
            let pointer = match layout {
                Some(Layout::LoneContainer(_)) => pod_spec,
                _ => format!("{pod_spec}/{list}/{}", container.position),
            };
            let lifecycle = if field.is_under_lifecycle() { "/lifecycle" } else { "" };
            Ok(Place { setting: format!("{pointer}{lifecycle}/{key}"), container: Some(pointer) })
        }
    }
}
