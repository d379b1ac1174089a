apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: servers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: smokewatch-server}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {}}]
    - from:  # KEDA reads Kafka's offsets
        - namespaceSelector:
            matchLabels: {smokewatch/monitoring: "true"}
      ports: [{port: 9092}]
