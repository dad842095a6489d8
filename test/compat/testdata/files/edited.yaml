# Another number of replicas, and a selector, which the server won't change.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: other}}
  template:
    metadata: {labels: {app: other}}
    spec:
      containers: [{name: app, image: app, resources: {requests: {cpu: 800m, memory: 800Mi}}}]
---
apiVersion: example.com/v1
kind: Unknown
metadata: {name: web}
