apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 800m, memory: 800Mi}
---
apiVersion: snug.dev/v1
kind: Autoscaler
metadata: {name: web}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  vertical:
    mode: InPlace
    strategy: Steady
    maxUnavailable: 25%
    containers:
    - {name: "*", cpu: {min: 10m, max: 4}, memory: {min: 64Mi, limit: Auto}}
