apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: caches.example.com}
spec:
  group: example.com
  version: v1
  names: {kind: Cache, plural: caches}
