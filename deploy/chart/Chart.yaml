apiVersion: v2
name: probescope
description: A dashboard for the probes, lifecycle hooks and grace periods of Kubernetes workloads
version: 0.1.0
appVersion: 0.1.0
# The image has no shell, so its preStop hook is the sleep action.
kubeVersion: ">=1.30.0-0"
