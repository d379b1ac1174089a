apiVersion: apps/v1
kind: Deployment
metadata:
  name: mastodon
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  strategy: {type: Recreate}  # never two connections at once
  selector:
    matchLabels: {app.kubernetes.io/component: mastodon}
  template:
    metadata:
      labels: {app.kubernetes.io/component: mastodon, smokewatch/internet: "true"}
    spec:
      containers:
        - name: worker
          args: [worker, ingest, mastodon]
          envFrom:
            - configMapRef: {name: smokewatch}
            - secretRef: {name: smokewatch}
            - secretRef: {name: smokewatch-mastodon}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
