use serde_json::Value;

use super::{Revert, items, touches};
use crate::text::words;

const SUSPENDED: &str = "It is suspended, so the edit stays until it is resumed.";

/// Predicts whether a Kustomization will revert an edit. The object's own opt-out applies even if the Kustomization
/// cannot be read.
pub(super) fn kustomization(driver: Option<&Value>, object: &Value, paths: &[&str]) -> Option<(Revert, String)> {
    let opt_outs = [("reconcile", "disabled"), ("ssa", "Ignore"), ("ssa", "IfNotPresent")];
    for (key, value) in opt_outs.map(|(key, value)| (format!("kustomize.toolkit.fluxcd.io/{key}"), value)) {
        if is_marked(object, &key, value) {
            return Some((Revert::Never, format!("The object is marked {key}: {value}, so the edit stays.")));
        }
    }
    let spec = &driver?["spec"];
    Some(if spec["suspend"] == true {
        (Revert::Later, SUSPENDED.to_owned())
    } else {
        corrects_drift(spec, &spec["ignore"], paths)
    })
}

pub(super) fn helm_release(release: &Value, object: &Value, paths: &[&str]) -> (Revert, String) {
    let spec = &release["spec"];
    let drift = &release["spec"]["driftDetection"];
    if spec["suspend"] == true {
        (Revert::Later, SUSPENDED.to_owned())
    } else if drift["mode"] != "enabled" || is_marked(object, "helm.toolkit.fluxcd.io/driftDetection", "disabled") {
        (Revert::Later, "It does not correct drift here, so the edit stays until the next upgrade.".to_owned())
    } else {
        corrects_drift(spec, &drift["ignore"], paths)
    }
}

fn corrects_drift(spec: &Value, ignore_rules: &Value, paths: &[&str]) -> (Revert, String) {
    if items(ignore_rules).any(|rule| touches(&rule["paths"], paths)) {
        let sentence = "It corrects drift, but an ignore rule may cover this, so the edit may be reverted.";
        return (Revert::Maybe, sentence.to_owned());
    }
    let interval = spec["interval"].as_str().map_or("its interval".to_owned(), |text| words::shorten(text, 20));
    (Revert::Soon, format!("It corrects drift, so the edit will be reverted within {interval}."))
}

/// Returns whether a label or annotation `key` has `value`. Flux accepts either, in upper or lower case.
fn is_marked(object: &Value, key: &str, value: &str) -> bool {
    let mut marks = ["labels", "annotations"].into_iter().filter_map(|marks| object["metadata"][marks][key].as_str());
    marks.any(|mark| mark.eq_ignore_ascii_case(value))
}
