apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - source.yaml
  - webhook.yaml
components:
  - ../worker
