image: example.com/set-image
imagePullSecrets: [{name: set-pull-secret}]
recommendOnly: true
replicas: 3
args: [--recommender-name=set-args]
resources: {requests: {memory: 321Mi}}
env: [{name: A, value: set-env}]
volumes: [{name: a, configMap: {name: set-volumes}}]
volumeMounts: [{name: a, mountPath: /set-volume-mounts}]
podAnnotations: {a: set-pod-annotations}
nodeSelector: {a: set-node-selector}
tolerations: [{key: set-tolerations}]
priorityClassName: set-priority-class
dashboard: {enabled: true, service: true, args: [--base-path=/set-dashboard-args]}
serviceMonitor: {enabled: true, labels: {a: set-monitor-labels}}
alerts: {enabled: true, labels: {a: set-alert-labels}}
