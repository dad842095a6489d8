# Where each kind keeps a container's resources. docs/manifests.md describes the format.
sources:
  - apiVersion: apps/v1
    kind: Deployment
    containers: &template
      - resources:
          - spec.template.spec.initContainers[name={container}].resources
          - spec.template.spec.containers[name={container}].resources
  - {apiVersion: apps/v1, kind: StatefulSet, containers: *template}
  - {apiVersion: apps/v1, kind: DaemonSet, containers: *template}
  - {apiVersion: apps/v1, kind: ReplicaSet, containers: *template}
  - {apiVersion: v1, kind: ReplicationController, containers: *template}
  - {apiVersion: batch/v1, kind: Job, containers: *template}
  - apiVersion: batch/v1
    kind: CronJob
    containers:
      - resources:
          - spec.jobTemplate.spec.template.spec.initContainers[name={container}].resources
          - spec.jobTemplate.spec.template.spec.containers[name={container}].resources
  - apiVersion: v1
    kind: Pod
    containers:
      - &spec
        resources:
          - spec.initContainers[name={container}].resources
          - spec.containers[name={container}].resources

  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, workloadRef: spec.workloadRef, containers: *template}
  - {apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, containers: *template}
  - {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, containers: *template}
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, containers: *template}
  - {apiVersion: apps.kruise.io/v1alpha1, kind: DaemonSet, containers: *template}

  - apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    workloads: {kinds: [Job], names: ["{name}-{random}"]}
    containers:
      - resources:
          - spec.jobTargetRef.template.spec.initContainers[name={container}].resources
          - spec.jobTargetRef.template.spec.containers[name={container}].resources

  - apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    workloads: {kinds: [StatefulSet], names: ["prometheus-{name}", "prometheus-{name}-shard-{n}"]}
    containers:
      - &prometheus
        name: prometheus
        resources: &overridable
          - spec.containers[name={container}].resources
          - spec.resources
      - name: thanos-sidecar
        resources:
          - spec.containers[name={container}].resources
          - spec.thanos.resources
      - *spec
  - apiVersion: monitoring.coreos.com/v1alpha1
    kind: PrometheusAgent
    workloads: {kinds: [StatefulSet, DaemonSet], names: ["prom-agent-{name}", "prom-agent-{name}-shard-{n}"]}
    containers: [*prometheus, *spec]
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    workloads: {kinds: [StatefulSet], names: ["alertmanager-{name}"]}
    containers: [{name: alertmanager, resources: *overridable}, *spec]
  - apiVersion: monitoring.coreos.com/v1
    kind: ThanosRuler
    workloads: {kinds: [StatefulSet], names: ["thanos-ruler-{name}"]}
    containers: [{name: thanos-ruler, resources: *overridable}, *spec]

  - apiVersion: opentelemetry.io/v1beta1
    kind: OpenTelemetryCollector
    workloads: {kinds: [Deployment, StatefulSet, DaemonSet], names: ["{name}-collector", "{name}-targetallocator"]}
    containers:
      - {name: otc-container, resources: [spec.resources]}
      - {name: ta-container, resources: [spec.targetAllocator.resources]}
      - resources:
          - spec.initContainers[name={container}].resources
          - spec.additionalContainers[name={container}].resources
