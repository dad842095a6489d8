sources:
- apiVersion: example.com/v1
  kind: Cache
  workloads: {kinds: [StatefulSet], names: ["cache-{name}", "cache-{name}-{n}"]}
  containers:
  - {name: redis, resources: [spec.resources]}
  - resources: ["spec.sidecars[name={container}].resources"]
values:
- {workload: backup, container: tar, namespace: ops, kind: CronJob, file: chart-values.yaml, resources: backup.resources}
