# Autoscalers and SizingPolicies, for the holders of the built-in roles view, edit and admin. None may write a ClusterSizingPolicy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-aggregate-to-view
  labels:
    {{ include "snug.label" . }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- {apiGroups: [snug.dev], resources: [autoscalers, sizingpolicies, clustersizingpolicies], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-aggregate-to-edit
  labels:
    {{ include "snug.label" . }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- {apiGroups: [snug.dev], resources: [autoscalers], verbs: [create, update, patch, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-aggregate-to-admin
  labels:
    {{ include "snug.label" . }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- {apiGroups: [snug.dev], resources: [sizingpolicies], verbs: [create, update, patch, delete, deletecollection]}
