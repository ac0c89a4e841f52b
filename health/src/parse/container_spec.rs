//! Reads the parts of one container's spec that advice refers to.

use serde_json::Value;

use crate::model::spec::{ContainerSpec, EnvSource, EnvVariable, Mount, VolumeSource};

/// Each list is cut at this length, because the result stays in memory while the workload fails.
const MAX_ENTRIES: usize = 100;

/// Returns `None` if the pod has no such container.
pub fn container_spec(pod: &Value, container: &str) -> Option<ContainerSpec> {
    let spec = &pod["spec"];
    let own =
        entries(&spec["containers"]).chain(entries(&spec["initContainers"])).find(|it| it["name"] == container)?;
    let mount = |mount: &Value| {
        let volume = entries(&spec["volumes"]).find(|volume| volume["name"] == mount["name"]);
        let source = volume.map_or(VolumeSource::Other, volume_source);
        let is_always_read_only = matches!(source, VolumeSource::Secret(_) | VolumeSource::ConfigMap(_));
        Some(Mount {
            path: text(&mount["mountPath"])?,
            volume: text(&mount["name"])?,
            is_read_only: mount["readOnly"] == true || is_always_read_only,
            source,
        })
    };
    let variable = |entry: &Value| Some(EnvVariable { name: text(&entry["name"])?, source: env_source(entry) });
    Some(ContainerSpec {
        mounts: entries(&own["volumeMounts"]).filter_map(mount).collect(),
        user: own["securityContext"]["runAsUser"].as_i64().or(spec["securityContext"]["runAsUser"].as_i64()),
        fs_group: spec["securityContext"]["fsGroup"].as_i64(),
        has_read_only_root: own["securityContext"]["readOnlyRootFilesystem"] == true,
        service_account: text(&spec["serviceAccountName"]),
        memory_limit: text(&own["resources"]["limits"]["memory"]),
        variables: entries(&own["env"]).filter_map(variable).collect(),
        whole_secrets: entries(&own["envFrom"]).filter_map(|source| text(&source["secretRef"]["name"])).collect(),
        may_have_more_variables: entries(&own["envFrom"]).next().is_some() || !own["env"][MAX_ENTRIES].is_null(),
    })
}

fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().take(MAX_ENTRIES)
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn volume_source(volume: &Value) -> VolumeSource {
    (text(&volume["persistentVolumeClaim"]["claimName"]).map(VolumeSource::Claim))
        .or_else(|| text(&volume["secret"]["secretName"]).map(VolumeSource::Secret))
        .or_else(|| text(&volume["configMap"]["name"]).map(VolumeSource::ConfigMap))
        .or_else(|| volume.get("emptyDir").map(|_| VolumeSource::EmptyDir))
        .or_else(|| volume.get("hostPath").map(|_| VolumeSource::HostPath))
        .unwrap_or(VolumeSource::Other)
}

fn env_source(entry: &Value) -> EnvSource {
    let reference = |field: &str| text(&entry["valueFrom"][field]["name"]).zip(text(&entry["valueFrom"][field]["key"]));
    (reference("secretKeyRef").map(|(name, key)| EnvSource::Secret { name, key }))
        .or_else(|| reference("configMapKeyRef").map(|(name, key)| EnvSource::ConfigMap { name, key }))
        .unwrap_or(EnvSource::Spec)
}
