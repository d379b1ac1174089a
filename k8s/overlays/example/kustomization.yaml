# A production overlay to copy: your own servers, image and hosts, and the components you want.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: smokewatch
resources:
  - ../../base
components:
  - ../../components/bluesky
  - ../../components/x
  - ../../components/mastodon
  - ../../components/discourse
  - ../../components/keda
  - ../../components/service-monitor
images:
  - {name: smokewatch, newName: registry.example.org/smokewatch, newTag: 0.1.0}
configMapGenerator:
  - name: smokewatch
    behavior: merge
    literals:
      - SMOKEWATCH_KAFKA__SERVERS=kafka.example.org:9093
      - SMOKEWATCH_KAFKA__TLS=true
      - SMOKEWATCH_WEB__PUBLIC_URL=https://watch.example.org
      - SMOKEWATCH_SOURCES__MASTODON__URL=https://mastodon.example.org
      - SMOKEWATCH_SOURCES__DISCOURSE__URL=https://forum.example.org
patches:
  - target: {kind: Ingress, name: web}
    patch: |
      - {op: replace, path: /spec/rules/0/host, value: watch.example.org}
      - {op: replace, path: /spec/tls/0/hosts, value: [watch.example.org]}
  - target: {kind: Ingress, name: discourse}
    patch: |
      - {op: replace, path: /spec/rules/0/host, value: hooks.watch.example.org}
      - {op: replace, path: /spec/tls/0/hosts, value: [hooks.watch.example.org]}
  - target: {kind: ScaledObject}
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/bootstrapServers, value: "kafka.example.org:9093"}
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
