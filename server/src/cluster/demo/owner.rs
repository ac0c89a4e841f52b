//! Simulates the controller of a custom resource. It copies the resource's settings to the Deployment that belongs to
//! it in the demo.

use anyhow::{Context, Result};
use health::edit::place;
use health::model::limits::Why;
use health::{Change, Field, Key, Kind, Setting, Time, Workload, parse};
use serde_json::{Value, json};

use super::api_server;
use super::controller::Controller;
use crate::cluster::ClusterError;
use crate::index::{Index, Resource, SlimObject};

pub(crate) struct Owner {
    pub(crate) key: Key,
    pub(crate) object: Value,
    published: bool,
}

impl Owner {
    pub(crate) fn kind_of(manifest: &Value) -> Option<Kind> {
        Kind::of_object(manifest["apiVersion"].as_str()?, manifest["kind"].as_str()?).filter(|kind| kind.is_custom())
    }

    pub(crate) fn new(mut object: Value, now: Time) -> Result<Self> {
        let kind = Owner::kind_of(&object).context("the shop has an unknown kind")?;
        let text = |key: &str| object["metadata"][key].as_str().unwrap_or_default().to_owned();
        let key = Key { namespace: text("namespace"), kind, name: text("name") };
        object["metadata"]["uid"] = format!("demo-{}", key.name).into();
        object["metadata"]["creationTimestamp"] = json!(now);
        api_server::admit(kind, &mut object);
        Ok(Self { key, object, published: false })
    }

    /// Applies a patch, and prunes the fields that the kind's released CRD would prune.
    pub(crate) fn patch(&mut self, patch: &[Value], dry_run: bool) -> Result<Value, ClusterError> {
        let mut object = api_server::patched(self.key.kind, &self.object, patch)?;
        for workload in self.workloads() {
            for bar in workload.limits().bars.into_iter().filter(|bar| bar.why == Why::Dropped) {
                for container in &workload.template.containers {
                    let change = Change::of(&workload, Some(&container.name), bar.field, Value::Null);
                    let Ok(place) = place(&workload, &change) else { continue };
                    let pointer = bar.part.iter().fold(place.setting, |setting, part| format!("{setting}/{part}"));
                    let (within, key) = pointer.rsplit_once('/').unwrap_or_default();
                    object.pointer_mut(within).and_then(Value::as_object_mut).map(|entries| entries.shift_remove(key));
                }
            }
        }
        if !dry_run {
            (self.object, self.published) = (object.clone(), false);
        }
        Ok(object)
    }

    fn workloads(&self) -> Vec<Workload> {
        parse::workloads(self.key.kind, &self.object.to_string()).unwrap_or_default()
    }

    pub(crate) fn step(&mut self, now: Time, controllers: &mut [Controller], index: &mut Index) {
        if std::mem::replace(&mut self.published, true) {
            return;
        }
        index.apply(SlimObject::read(Resource::Workload(self.key.kind), &self.object.to_string()), now);
        for workload in self.workloads() {
            for child in controllers
                .iter_mut()
                .filter(|controller| controller.workload().parent().as_ref() == Some(&workload.key))
            {
                let mut object = child.object().clone();
                pass_on(&workload, &mut object["spec"]["template"]["spec"]);
                api_server::admit(child.key().kind, &mut object);
                if let Err(error) = child.replace(object) {
                    tracing::warn!(%error, "the demo could not pass a change on");
                }
            }
        }
    }
}

fn pass_on(workload: &Workload, pod_spec: &mut Value) {
    pod_spec[Field::Grace.key()] = workload.template.grace_seconds().into();
    for (stored, made) in
        workload.template.containers.iter().zip(pod_spec["containers"].as_array_mut().into_iter().flatten())
    {
        let port = made["ports"][0]["containerPort"].clone();
        made["lifecycle"] = json!({});
        for field in Field::OF_CONTAINER {
            let mut setting = Setting::value_of(stored.in_force(field));
            for handler in ["httpGet", "tcpSocket", "grpc"] {
                if let Some(body) = setting.get_mut(handler).and_then(Value::as_object_mut) {
                    body.entry("port").or_insert(port.clone());
                }
            }
            let holder = if field.is_under_lifecycle() { &mut made["lifecycle"] } else { &mut *made };
            holder[field.key()] = setting;
        }
    }
}
