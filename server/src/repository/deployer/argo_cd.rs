//! Works out what Argo CD deploys for an Application.

use std::path::PathBuf;

use health::model::tree::{self, KeyPath};
use serde_json::{Value, json};

use super::{Deployed, Deployer, Inline, InlineForm, Resolver, items, text};
use crate::repository::chart::{CHART_FILE, Chart, Parameter};
use crate::repository::overlay::Overlay;
use crate::repository::source::{Recipe, Source};
use crate::repository::yaml::YamlText;

/// Argo CD puts these keys of `kustomize` into the kustomization that it builds.
const BUILD_KEYS: [&str; 6] = ["patches", "components", "namePrefix", "nameSuffix", "namespace", "replicas"];

struct Application<'a> {
    resolver: &'a Resolver<'a>,
    deployer: &'a Deployer,
    namespace: Option<&'a str>,
}

pub(super) fn application(resolver: &Resolver<'_>, deployer: &Deployer, deployed: &mut Deployed) {
    let spec = &deployer.object["spec"];
    let application = Application { resolver, deployer, namespace: text(&spec["destination"]["namespace"]) };
    let several = (0..items(&spec["sources"]).count()).map(|index| format!("/spec/sources/{index}"));
    let pointers = if spec["sources"][0].is_object() { several.collect() } else { vec!["/spec/source".to_owned()] };
    for pointer in pointers {
        match application.source(&tree::path_of(&pointer)) {
            Ok(source) => deployed.sources.extend(source),
            Err(reason) if resolver.is_wanted(application.namespace) => deployed.leave_out(deployer, &reason),
            Err(_) => {}
        }
    }
}

impl Application<'_> {
    /// The error says why the source cannot be rendered here.
    fn source(&self, at: &KeyPath) -> Result<Option<Source>, String> {
        let source = tree::at(&self.deployer.object, at);
        let local = text(&source["path"]).and_then(|path| self.local(source, path));
        if source["plugin"].is_object() {
            return Err("It needs a plugin of Argo CD. Pipe its output to `probescope check -`.".to_owned());
        }
        match (local, text(&source["chart"]), text(&source["path"])) {
            (Some(folder), None, _) if !folder.join(CHART_FILE).is_file() => Ok(self.build(folder, source, at)),
            (None, None, Some(path)) if !source["helm"].is_object() => self
                .release(None, path, at)
                .map_err(|_| format!("Its path {path} is not in this repository. Run the check where it is.")),
            (folder, Some(name), _) | (folder, _, Some(name)) => self.release(folder, name, at),
            // This source only lends its files to the others.
            (_, None, None) => Ok(None),
        }
    }

    fn local(&self, source: &Value, path: &str) -> Option<PathBuf> {
        self.resolver
            .local(self.deployer, path, Some(text(&source["repoURL"]).unwrap_or_default()))
            .map(|(found, _)| found)
    }

    fn build(&self, folder: PathBuf, source: &Value, at: &KeyPath) -> Option<Source> {
        let settings = Value::from_iter(BUILD_KEYS.map(|key| (key, source["kustomize"][key].clone())));
        let recurses = source["directory"]["recurse"] == true;
        let overlay =
            Overlay::deployed(folder, tree::without_nulls(&settings), recurses, &self.resolver.repository.options);
        let is_read_anyway = overlay.is_plain() && self.resolver.repository.covers(&overlay.folder);
        let patches = [&at[..], &tree::path_of("/kustomize/patches")].concat();
        (!is_read_anyway).then(|| self.resolver.build(self.deployer, overlay, self.namespace, patches))
    }

    fn release(&self, folder: Option<PathBuf>, name: &str, at: &KeyPath) -> Result<Option<Source>, String> {
        let at = tree::child(at, "helm");
        let helm = tree::at(&self.deployer.object, &at);
        let mut chart = self.resolver.chart(folder, name)?;
        chart.release = Some(text(&helm["releaseName"]).unwrap_or(self.deployer.name()).to_owned());
        for name in items(&helm["valueFiles"]).filter_map(text) {
            match self.values_file(&chart, name) {
                Some(file) => chart.values.push(file),
                None if helm["ignoreMissingValueFiles"] == true => {}
                None => return Err(format!("Its values file {name} is not in this repository.")),
            }
        }
        // Argo CD does not read `values` beside a `valuesObject`.
        let inline = if helm["valuesObject"].is_object() {
            chart.inline = tree::without_nulls(&helm["valuesObject"]);
            Inline { path: tree::child(&at, "valuesObject"), form: InlineForm::WithoutNulls }
        } else {
            let yaml = YamlText::parse(text(&helm["values"]).unwrap_or_default());
            chart.inline = yaml
                .map_err(|error| format!("Its values are not valid: {error}."))?
                .value_at(0, &[])
                .unwrap_or(json!({}));
            Inline { path: tree::child(&at, "values"), form: InlineForm::Text }
        };
        let list = tree::child(&at, "parameters");
        let parameters = items(&helm["parameters"]).enumerate();
        chart.parameters =
            parameters.filter_map(|(index, entry)| Parameter::read(entry, &tree::child(&list, index))).collect();
        let capabilities = &mut chart.capabilities;
        capabilities.kube_version = text(&helm["kubeVersion"]).map(str::to_owned).or(capabilities.kube_version.take());
        capabilities.api_versions.extend(items(&helm["apiVersions"]).filter_map(text).map(str::to_owned));
        chart.skips_schema = helm["skipSchemaValidation"] == true;
        let source = Source::new(Recipe::Chart(chart), self.namespace, &self.resolver.repository.options);
        Ok(Some(source.deployed_by(self.deployer, inline)))
    }

    /// A name is relative to the chart. After `/` or `$REF/`, it is relative to the top of a repository.
    fn values_file(&self, chart: &Chart, name: &str) -> Option<PathBuf> {
        let checkout = &self.resolver.repository.checkout;
        let found = if let Some((reference, path)) = name.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            let sources = &self.deployer.object["spec"]["sources"];
            self.local(items(sources).find(|source| source["ref"] == reference)?, path)?
        } else if name.starts_with('/') {
            checkout.resolve(self.deployer.anchor(), name)?.0
        } else {
            let root = checkout.resolve(self.deployer.anchor(), ".")?.1;
            let file = chart.folder.join(name).canonicalize().ok()?;
            (file.starts_with(root) || file.starts_with(&chart.folder)).then_some(file)?
        };
        found.is_file().then_some(found)
    }
}
