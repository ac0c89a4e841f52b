//! Holds the objects that a chart, an overlay or a manifest gives. They have env values, so they are never shown.

use anyhow::Result;
use health::{Key, Workload};
use serde_json::Value;

use crate::manifest::{self, YamlNode};

pub(crate) struct Rendering {
    pub(super) text: String,
    pub(super) objects: Vec<Value>,
    nodes: Vec<YamlNode>,
}

/// A workload, and the index of its object in a rendering.
#[derive(Clone)]
pub(crate) struct Rendered {
    pub(crate) workload: Workload,
    pub(super) object: usize,
}

impl Rendering {
    pub(super) fn read(text: String) -> Result<Rendering> {
        let nodes = manifest::objects(text.as_bytes())?;
        let objects = nodes.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        Ok(Rendering { text, objects, nodes })
    }

    /// Returns the workloads that can be read. One that names no namespace is put in `namespace`.
    pub(super) fn workloads(&self, namespace: &str) -> Vec<Rendered> {
        let of_object = |(object, node): (usize, &YamlNode)| {
            let workloads = manifest::workloads_in(node.clone(), namespace).into_iter();
            workloads.map(move |(workload, _)| Rendered { workload, object })
        };
        self.nodes.iter().enumerate().flat_map(of_object).collect()
    }

    pub(super) fn workload(&self, key: &Key) -> Option<Rendered> {
        self.workloads(&key.namespace).into_iter().find(|rendered| rendered.workload.key == *key)
    }

    /// Returns the object with the kind, namespace and name of `other`.
    pub(super) fn counterpart(&self, other: &Value) -> Option<&Value> {
        let identity = ["/kind", "/metadata/namespace", "/metadata/name"];
        self.objects.iter().find(|object| identity.iter().all(|part| object.pointer(part) == other.pointer(part)))
    }

    pub(super) fn line_of(&self, object: usize) -> u32 {
        self.nodes.get(object).map_or(1, |node| node.line)
    }

    /// Returns the template that Helm names above an object, such as `shop/templates/cart.yaml`.
    pub(super) fn template_of(&self, object: usize) -> Option<&str> {
        let above = self.text.lines().take(self.line_of(object) as usize);
        above.filter_map(|line| line.strip_prefix("# Source: ")).last().map(str::trim)
    }
}

/// Returns a title such as `Deployment cart`.
pub(super) fn title(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    format!("{} {}", text(&object["kind"]), text(&object["metadata"]["name"]))
}
