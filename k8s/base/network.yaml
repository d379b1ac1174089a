# All else is refused, in both directions.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: smokewatch}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {smokewatch/monitoring: "true"}
      ports: [{port: metrics}]
    - from:
        - namespaceSelector:
            matchLabels: {smokewatch/ingress: "true"}
      ports: [{port: http}, {port: webhook}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    # Kafka, PostgreSQL and Redis. Add `to` once you know where yours are.
    - ports: [{port: 9092, endPort: 9098}, {port: 5432}, {port: 6379, endPort: 6380}]
---
# Only the live sources and notify reach the web and mail servers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: internet
spec:
  podSelector:
    matchLabels: {smokewatch/internet: "true"}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}, {port: 465}, {port: 587}]
