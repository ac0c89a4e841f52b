//! Works out what Flux deploys for a Kustomization and for a HelmRelease.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use health::model::tree;
use serde_json::{Value, json};

use super::{Deployed, Deployer, Inline, InlineForm, Resolver, items, text};
use crate::manifest::Variables;
use crate::repository::chart::{Chart, VALUES_FILE, coalesce};
use crate::repository::overlay::Overlay;
use crate::repository::source::{Recipe, Source};
use crate::repository::yaml::YamlText;

/// `flux bootstrap` gives this name to the source that is the repository itself.
const OWN_SOURCE: &str = "flux-system";
/// Flux puts these keys of its Kustomization into the kustomization that it builds.
const BUILD_KEYS: [&str; 6] =
    ["patches", "patchesStrategicMerge", "patchesJson6902", "components", "namePrefix", "nameSuffix"];

pub(super) fn kustomization(resolver: &Resolver<'_>, deployer: &Deployer, deployed: &mut Deployed) {
    let spec = &deployer.object["spec"];
    // Without a source, this is a patch for a Kustomization.
    if !spec["sourceRef"].is_object() {
        return;
    }
    let path = text(&spec["path"]).unwrap_or(".");
    let namespace = text(&spec["targetNamespace"]);
    let Some((folder, root)) =
        local(resolver, deployer, path, &spec["sourceRef"]).filter(|(folder, _)| folder.is_dir())
    else {
        if resolver.is_wanted(namespace) {
            deployed
                .leave_out(deployer, &format!("Its path {path} is not in this repository. Run the check where it is."));
        }
        return;
    };
    let mut settings = json!({"namespace": namespace});
    BUILD_KEYS.iter().for_each(|key| settings[key] = spec[key].clone());
    if spec["ignoreMissingComponents"] == true {
        settings["components"] = items(&spec["components"])
            .filter(|it| folder.join(text(it).unwrap_or_default()).exists())
            .cloned()
            .collect();
    }
    let variables = spec["postBuild"].is_object().then(|| variables(resolver, &spec["postBuild"]));
    let options = &resolver.repository.options;
    let overlay = Overlay::deployed(folder, tree::without_nulls(&settings), true, options).within(root);
    // Plain manifests that Flux applies as they are need no build, and their findings have the most detail.
    if overlay.is_plain() && variables.is_none() && resolver.repository.covers(&overlay.folder) {
        return;
    }
    let source = resolver.build(deployer, overlay, namespace, tree::path_of("/spec/patches"));
    deployed.sources.push(source.with_variables(variables));
}

fn variables(resolver: &Resolver<'_>, post_build: &Value) -> Variables {
    let referred = items(&post_build["substituteFrom"]).filter_map(|reference| data(&resolver.referred(reference)?));
    Variables(referred.flatten().chain(texts(&post_build["substitute"])).collect())
}

pub(super) fn release(resolver: &Resolver<'_>, deployer: &Deployer, deployed: &mut Deployed) {
    let spec = &deployer.object["spec"];
    let target = text(&spec["targetNamespace"]);
    let namespace = target.or(deployer.namespace());
    let is_patch = !spec["chart"]["spec"]["sourceRef"].is_object() && !spec["chartRef"].is_object();
    if is_patch {
        return;
    }
    let mut chart = match chart(resolver, deployer) {
        Ok(chart) => chart,
        Err(_) if !resolver.is_wanted(namespace) => return,
        Err(reason) => return deployed.leave_out(deployer, &reason),
    };
    let own_name = target.map_or(deployer.name().to_owned(), |target| format!("{target}-{}", deployer.name()));
    chart.release = Some(text(&spec["releaseName"]).map_or(own_name, str::to_owned));
    chart.inline = spec["values"].clone();
    let absent = add_referred_values(resolver, &spec["valuesFrom"], &mut chart);
    if !absent.is_empty() {
        let reason = "The repository does not have those as plain text.";
        deployed.note(deployer, &format!("was rendered without the values of {}. {reason}", absent.join(" and ")));
    }
    chart.lacks_values = !absent.is_empty() || tree::strings(&chart.inline).iter().any(|text| Variables::are_in(text));
    chart.post_renderers = items(&spec["postRenderers"]).map(|renderer| renderer["kustomize"].clone()).collect();
    let inline = Inline { path: tree::path_of("/spec/values"), form: InlineForm::Structured };
    deployed
        .sources
        .push(Source::new(Recipe::Chart(chart), namespace, &resolver.repository.options).deployed_by(deployer, inline));
}

/// The error says why the chart is not at hand.
fn chart(resolver: &Resolver<'_>, deployer: &Deployer) -> Result<Chart, String> {
    let spec = &deployer.object["spec"];
    let referred = resolver.referred(&spec["chartRef"]).unwrap_or_default();
    // A HelmChart has the same keys as the chart of a HelmRelease.
    let wanted = if referred["kind"] == "HelmChart" { &referred["spec"] } else { &spec["chart"]["spec"] };
    let name = [&wanted["chart"], &referred["spec"]["url"], &spec["chartRef"]["name"]].into_iter().find_map(text);
    let is_path = wanted["sourceRef"].is_object() && wanted["sourceRef"]["kind"] != "HelmRepository";
    let found = name.filter(|_| is_path).and_then(|path| local(resolver, deployer, path, &wanted["sourceRef"]));
    let mut chart = resolver.chart(found.clone().map(|(folder, _)| folder), name.unwrap_or_default())?;

    // These files are relative to the top of a Git repository, and to the chart itself in any other source.
    let root = found.map_or(chart.folder.clone(), |(_, root)| root);
    for name in items(&wanted["valuesFiles"]).chain([&wanted["valuesFile"]]).filter_map(text) {
        match root.join(name).canonicalize().ok().filter(|file| file.starts_with(&root)) {
            Some(file) => chart.values.push(file),
            None if wanted["ignoreMissingValuesFiles"] == true => {}
            None => return Err(format!("Its values file {name} is not in this repository.")),
        }
    }
    chart.drops_defaults = !chart.values.is_empty() && !chart.values.contains(&chart.folder.join(VALUES_FILE));
    Ok(chart)
}

/// Adds the values of `valuesFrom`. Returns the objects that are needed, and absent or encrypted.
fn add_referred_values(resolver: &Resolver<'_>, references: &Value, chart: &mut Chart) -> Vec<String> {
    let mut absent = Vec::new();
    for reference in items(references) {
        let key = text(&reference["valuesKey"]).unwrap_or(VALUES_FILE);
        let found = resolver.referred(reference).and_then(|object| data(&object)?.remove(key));
        let values = found.as_ref().and_then(|text| YamlText::parse(text).ok()?.value_at(0, &[]));
        match (text(&reference["targetPath"]), values) {
            (Some(path), Some(value)) => {
                tree::set(&mut chart.forced, &Vec::from_iter(path.split('.').map(str::to_owned)), value)
            }
            (None, Some(values)) => coalesce(&mut chart.referred, &values),
            _ if reference["optional"] == true || found.is_some() => {}
            _ => absent.push(["kind", "name"].map(|key| text(&reference[key]).unwrap_or_default()).join(" ")),
        }
    }
    absent.dedup();
    absent
}

fn local(resolver: &Resolver<'_>, deployer: &Deployer, path: &str, source: &Value) -> Option<(PathBuf, PathBuf)> {
    let referred = resolver.referred(source).unwrap_or_default();
    let is_own = source["name"] == OWN_SOURCE;
    match text(&referred["spec"]["url"]).filter(|_| source["kind"] == "GitRepository") {
        Some(url) if !is_own => resolver.local(deployer, path, Some(url)),
        // An artifact is often built from this repository, but its top can be any folder.
        _ => resolver.local(deployer, path, None).filter(|(found, root)| is_own || found != root),
    }
}

/// Returns the entries of a ConfigMap or a Secret, unless it is encrypted.
fn data(object: &Value) -> Option<BTreeMap<String, String>> {
    let decoded = |(key, value): (String, String)| match object["kind"] == "Secret" {
        true => Some((key, String::from_utf8(BASE64_STANDARD.decode(value.replace('\n', "")).ok()?).ok()?)),
        false => Some((key, value)),
    };
    let entries = texts(&object["data"]).filter_map(decoded).chain(texts(&object["stringData"]));
    object["sops"].is_null().then(|| entries.collect())
}

fn texts(map: &Value) -> impl Iterator<Item = (String, String)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), tree::as_text(value)))
}
