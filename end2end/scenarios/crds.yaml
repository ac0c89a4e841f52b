# Stand-ins for the CRDs of the projects that own workloads. Each has only what decides how probescope behaves: which
# settings the API server prunes, and which lists server-side apply merges. A list with no list type is atomic.
# tests/third-party checks that the released CRDs behave the same.
apiVersion: v1
kind: List
items:
# Knative has no hooks and no grace period, neither of the pod nor of a probe.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: services.serving.knative.dev}
  spec:
    group: serving.knative.dev
    scope: Namespaced
    names: {kind: Service, plural: services, shortNames: [ksvc]}
    versions:
    - &version
      name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: &object {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                traffic: {type: array, items: *object}
                template:
                  type: object
                  properties:
                    metadata: *object
                    spec:
                      type: object
                      properties:
                        timeoutSeconds: &integer {type: integer}
                        containers:
                          type: array
                          items:
                            type: object
                            properties:
                              name: &string {type: string}
                              image: *string
                              command: &strings {type: array, items: *string}
                              ports: &ports
                                type: array
                                items:
                                  <<: *object
                                  required: [containerPort]
                                  properties:
                                    containerPort: *integer
                                    protocol: {type: string, default: TCP}
                              livenessProbe: &knative-probe
                                type: object
                                properties: &probe-without-grace
                                  exec: *object
                                  grpc: *object
                                  httpGet: *object
                                  tcpSocket: *object
                                  initialDelaySeconds: *integer
                                  periodSeconds: *integer
                                  timeoutSeconds: *integer
                                  successThreshold: *integer
                                  failureThreshold: *integer
                              readinessProbe: *knative-probe
                              startupProbe: *knative-probe
# These two only link a Service to its Deployment.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: configurations.serving.knative.dev}
  spec:
    group: serving.knative.dev
    scope: Namespaced
    names: {kind: Configuration, plural: configurations}
    versions: [{<<: *version, schema: {openAPIV3Schema: *object}}]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: revisions.serving.knative.dev}
  spec:
    group: serving.knative.dev
    scope: Namespaced
    names: {kind: Revision, plural: revisions}
    versions: [{<<: *version, schema: {openAPIV3Schema: *object}}]
# Clowder has no startup probe.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: clowdapps.cloud.redhat.com}
  spec:
    group: cloud.redhat.com
    scope: Namespaced
    names: {kind: ClowdApp, plural: clowdapps}
    versions:
    - <<: *version
      name: v1alpha1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: *object
            spec:
              <<: *object
              properties:
                deployments: &entries
                  type: array
                  items:
                    <<: *object
                    properties:
                      podSpec:
                        type: object
                        properties:
                          image: *string
                          command: *strings
                          livenessProbe: &probe
                            type: object
                            properties: {<<: *probe-without-grace, terminationGracePeriodSeconds: *integer}
                          readinessProbe: *probe
                          lifecycle: *object
                          terminationGracePeriodSeconds: *integer
                jobs: *entries
# A Rollout has a whole pod template, whose containers merge by name.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: rollouts.argoproj.io}
  spec:
    group: argoproj.io
    scope: Namespaced
    names: {kind: Rollout, plural: rollouts}
    versions:
    - <<: *version
      name: v1alpha1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: *object
            spec: &with-template
              <<: *object
              properties:
                selector: &selector {<<: *object, x-kubernetes-map-type: atomic}
                strategy: {<<: *object, properties: {canary: *object}}
                template:
                  type: object
                  properties:
                    metadata: {<<: *object, properties: {labels: *object}}
                    spec:
                      <<: *object
                      properties:
                        containers:
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            <<: *object
                            required: [name]
                            properties:
                              name: *string
                              ports:
                                <<: *ports
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys: [containerPort, protocol]
                              livenessProbe: *probe
                              readinessProbe: *probe
                              startupProbe: *probe
                              lifecycle: *object
# OLM has whole pod templates too, but within an atomic list.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: clusterserviceversions.operators.coreos.com}
  spec:
    group: operators.coreos.com
    scope: Namespaced
    names: {kind: ClusterServiceVersion, plural: clusterserviceversions, shortNames: [csv]}
    versions:
    - <<: *version
      name: v1alpha1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: *object
            spec:
              <<: *object
              properties:
                install:
                  <<: *object
                  properties:
                    spec:
                      <<: *object
                      properties:
                        deployments:
                          type: array
                          items: {<<: *object, properties: {spec: *with-template}}
# Nothing in a CloneSet's template is pruned or validated. It is stored in a later version than probescope reads.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: clonesets.apps.kruise.io}
  spec:
    group: apps.kruise.io
    scope: Namespaced
    names: {kind: CloneSet, plural: clonesets}
    versions:
    - &cloneset
      <<: *version
      name: v1beta1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: *object
            spec: {<<: *object, properties: {selector: *selector, template: *object}}
    - {<<: *cloneset, name: v1alpha1, storage: false}
