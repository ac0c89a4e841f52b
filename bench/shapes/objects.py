"""The objects of the shapes, with only the fields that probescope reads."""

import uuid
from datetime import UTC, datetime
from typing import Any

Object = dict[str, Any]
LONG_AGO = "2026-01-01T00:00:00Z"
LIFE_SECONDS = 60
API_VERSIONS = {"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1"}


def named(kind: str, namespace: str, name: str, owner: Object | None = None) -> Object:
    metadata: Object = {"namespace": namespace, "name": name, "uid": str(uuid.uuid4()), "creationTimestamp": LONG_AGO}
    if owner:
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
        metadata["ownerReferences"] = [reference | {"controller": True}]
    return {"apiVersion": API_VERSIONS.get(kind, "v1"), "kind": kind, "metadata": metadata}


def labels(app: str) -> Object:
    return {"app.kubernetes.io/instance": "live", "app.kubernetes.io/name": app}


def workload(kind: str, namespace: str, name: str, pods: int) -> Object:
    container = {
        "name": "app",
        "image": f"localhost/{name}:1",
        "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8080}, "failureThreshold": 6},
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8080}},
        "lifecycle": {"preStop": {"sleep": {"seconds": 5}}},
    }
    template = {"metadata": {"labels": labels(name)}, "spec": {"containers": [container]}}
    rest = {"spec": {"replicas": pods, "template": template}, "status": {"desiredNumberScheduled": pods}}
    return named(kind, namespace, name) | rest


def pod(owner: Object, number: int, *, ready: bool = True) -> Object:
    container = {"name": "app", "ready": ready, "started": True, "state": {"running": {"startedAt": LONG_AGO}}}
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": LONG_AGO}
    made = named("Pod", owner["metadata"]["namespace"], f"{owner['metadata']['name']}-{number:05}", owner)
    made["metadata"]["uid"] = str(uuid.uuid5(uuid.UUID(owner["metadata"]["uid"]), str(number)))
    return made | {
        "spec": owner["spec"]["template"]["spec"] | {"nodeName": f"node-{number}"},
        "status": {"phase": "Running", "conditions": [condition], "containerStatuses": [container]},
    }


def crashed(running: Object, exited: int) -> Object:
    """The same pod in CrashLoopBackOff."""
    started, finished = (datetime.fromtimestamp(at, UTC).strftime("%FT%TZ") for at in (exited - LIFE_SECONDS, exited))
    last = {"exitCode": 1, "reason": "Error", "startedAt": started, "finishedAt": finished}
    states = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": last}}
    container = {"name": "app", "ready": False, "started": False, "restartCount": 6} | states
    condition = {"type": "Ready", "status": "False", "lastTransitionTime": finished}
    return running | {"status": {"phase": "Running", "conditions": [condition], "containerStatuses": [container]}}


def failure(about: Object) -> Object:
    metadata = about["metadata"]
    return named("Event", metadata["namespace"], f"{metadata['name']}.1") | {
        "involvedObject": {"name": metadata["name"], "uid": metadata["uid"], "fieldPath": "spec.containers{app}"},
        "type": "Warning",
        "reason": "Unhealthy",
        "message": "Readiness probe failed: HTTP probe failed with statuscode: 503",
        "lastTimestamp": datetime.now(UTC).strftime("%FT%TZ"),
    }


def service(namespace: str, app: str) -> Object:
    return named("Service", namespace, app) | {"spec": {"selector": labels(app), "ports": [{"port": 80}]}}


def deployment(namespace: str, name: str, old_replica_sets: int = 0) -> list[Object]:
    """A Deployment, its ReplicaSets and its three pods."""
    owner = workload("Deployment", namespace, name, 3)
    current, *old = (
        workload("ReplicaSet", namespace, name, 0 if age else 3)
        | named("ReplicaSet", namespace, f"{name}-6c9f7d{age:04}", owner)
        for age in range(1 + old_replica_sets)
    )
    return [owner, current, *old, *(pod(current, number) for number in range(3))]
