//! Holds the objects that a chart, an overlay or a manifest gives. They have env values, so they are never shown.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use health::model::tree;
use health::rules::Finding;
use health::{Key, Workload};
use serde_json::{Value, json};

use super::deployer;
use crate::manifest::{self, Fault, Found, Variables, YamlNode};

pub(crate) struct Rendering {
    pub(super) text: String,
    /// The objects with their variables as they are written, which is how a patch meets them.
    pub(super) objects: Vec<Value>,
    /// The documents that cannot be read.
    pub(super) faults: Vec<Fault>,
    /// The template that Helm names above each object, such as `shop/templates/cart.yaml`.
    templates: Vec<String>,
    /// The objects with the known variables filled in.
    nodes: Vec<YamlNode>,
    /// The namespace of an object that names none.
    namespace: String,
    workloads: OnceLock<Vec<Rendered>>,
    repeated_keys: OnceLock<usize>,
}

/// A workload, and the index of its object in a rendering.
#[derive(Clone)]
pub(crate) struct Rendered {
    pub(crate) workload: Workload,
    pub(super) object: usize,
}

impl Rendering {
    pub(super) fn read(text: String, namespace: &str, variables: Option<&Variables>) -> Rendering {
        let (mut nodes, faults) = manifest::objects(without_schemas(&text).as_bytes());
        let names =
            (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.strip_prefix("# Source: ")?)));
        let names: Vec<(u32, &str)> = names.collect();
        let template = |node: &YamlNode| {
            let above = &names[..names.partition_point(|(number, _)| *number <= node.line)];
            above.last().map_or("", |(_, name)| name.trim()).to_owned()
        };
        let templates = nodes.iter().map(template).collect();
        // Among a chart's values, `null` has a meaning. Anywhere else it is as good as absent.
        let object =
            |node: &YamlNode| if is_deployer(node) { node.value() } else { tree::without_nulls(&node.value()) };
        let objects = nodes.iter().map(object).collect();
        if let Some(variables) = variables {
            nodes.iter_mut().filter(|node| !has_substitution_off(node)).for_each(|node| variables.fill(node));
        }
        Rendering {
            text,
            objects,
            faults,
            templates,
            nodes,
            namespace: namespace.to_owned(),
            workloads: OnceLock::new(),
            repeated_keys: OnceLock::new(),
        }
    }

    /// Takes the names of the templates from the rendering that a post-renderer has made this one of.
    pub(super) fn with_templates_of(self, first: &Rendering) -> Rendering {
        let template =
            |object| first.position_of(object).map(|index| first.templates[index].clone()).unwrap_or_default();
        Rendering { templates: self.objects.iter().map(template).collect(), ..self }
    }

    /// Passes the objects in `namespaces` to `take`.
    pub(crate) fn read_objects(&self, namespaces: &[String], take: &mut dyn FnMut(Found)) {
        self.nodes.iter().filter_map(|node| Found::of(node.clone(), &self.namespace, namespaces)).for_each(&mut *take);
        self.faults.iter().cloned().map(Found::Fault).for_each(take);
    }

    /// Returns the workloads that can be read.
    pub(super) fn workloads(&self) -> &[Rendered] {
        let of_object = |(object, node): (usize, &YamlNode)| {
            let workloads = manifest::workloads_in(node.clone(), &self.namespace).into_iter();
            workloads.map(move |(workload, _)| Rendered { workload, object })
        };
        self.workloads.get_or_init(|| self.nodes.iter().enumerate().flat_map(of_object).collect())
    }

    pub(super) fn workload(&self, key: &Key) -> Option<&Rendered> {
        self.workloads().iter().find(|rendered| rendered.workload.key == *key)
    }

    /// Returns the object that a finding of the workload `key` is about, and the path in it, if that is a Service.
    pub(super) fn service_of<'a>(&self, key: &Key, finding: &'a Finding) -> Option<(usize, &'a [String])> {
        let spot = finding.service()?;
        let is_it = |object: &usize| {
            let node = &self.nodes[*object];
            (node.text_of("apiVersion"), node.text_of("kind")) == ("v1", "Service")
                && node.at("/metadata/name").and_then(YamlNode::text) == Some(&spot.name)
                && self.namespace_of(*object).unwrap_or(&self.namespace) == key.namespace
        };
        Some(((0..self.nodes.len()).find(is_it)?, &spot.path))
    }

    /// Returns the namespace that an object names itself, unless that is an unknown variable.
    pub(super) fn namespace_of(&self, object: usize) -> Option<&str> {
        self.nodes
            .get(object)?
            .at("/metadata/namespace")?
            .text()
            .filter(|name| !name.is_empty() && !name.contains("${"))
    }

    pub(super) fn deployers(&self) -> impl Iterator<Item = (usize, &YamlNode)> {
        self.nodes.iter().enumerate().filter(|(_, node)| is_deployer(node))
    }

    /// Returns the objects that a deployer can refer to.
    pub(super) fn referable(&self) -> Vec<Value> {
        self.nodes.iter().filter(|node| deployer::is_needed(node) && !is_deployer(node)).map(YamlNode::value).collect()
    }

    /// Returns the object with the kind, namespace and name of `other`.
    pub(super) fn counterpart(&self, other: &Value) -> Option<&Value> {
        self.position_of(other).map(|index| &self.objects[index])
    }

    pub(super) fn position_of(&self, other: &Value) -> Option<usize> {
        let identity = ["/kind", "/metadata/namespace", "/metadata/name"];
        self.objects.iter().position(|object| identity.iter().all(|part| object.pointer(part) == other.pointer(part)))
    }

    /// Counts the keys that repeat an earlier key of their map.
    pub(super) fn repeated_keys(&self) -> usize {
        let count = || {
            manifest::as_written(&without_schemas(&self.text))
                .map_or(0, |roots| roots.iter().map(YamlNode::repeated_keys).sum())
        };
        *self.repeated_keys.get_or_init(count)
    }

    pub(super) fn template_of(&self, object: usize) -> &str {
        self.templates.get(object).map_or("", String::as_str)
    }
}

/// Puts a digest in place of each CRD. Such a schema can be most of a rendering, and it only has to stay the same.
/// All other lines keep their numbers.
fn without_schemas(text: &str) -> String {
    const KIND: &str = "\nkind: CustomResourceDefinition\n";
    let shorten = |document: &str| {
        let is_one_crd = document.contains(KIND) && !document.lines().skip(1).any(manifest::is_document_start);
        let name = document.lines().filter(|_| is_one_crd).find_map(|line| line.strip_prefix("  name: "))?;
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(document);
        let short = json!({"kind": "CustomResourceDefinition", "metadata": {"name": name}, "spec": digest.to_string()});
        Some(format!("{short}{}", "\n".repeat(document.matches('\n').count())))
    };
    let documents = text.split("\n---\n").map(|document| shorten(document).map_or(Cow::from(document), Cow::from));
    Vec::from_iter(documents).join("\n---\n")
}

fn is_deployer(node: &YamlNode) -> bool {
    deployer::is_deployer(node.text_of("apiVersion"), node.text_of("kind"))
}

fn has_substitution_off(node: &YamlNode) -> bool {
    let marks = ["/metadata/labels", "/metadata/annotations"].into_iter().filter_map(|pointer| node.at(pointer));
    marks.map(|marks| marks.text_of("kustomize.toolkit.fluxcd.io/substitute")).any(|value| value == "disabled")
}

/// Returns a title such as `Deployment cart`.
pub(super) fn title(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    format!("{} {}", text(&object["kind"]), text(&object["metadata"]["name"]))
}
