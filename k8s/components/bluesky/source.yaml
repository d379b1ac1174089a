apiVersion: apps/v1
kind: Deployment
metadata:
  name: bluesky
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  strategy: {type: Recreate}  # never two connections at once
  selector:
    matchLabels: {app.kubernetes.io/component: bluesky}
  template:
    metadata:
      labels: {app.kubernetes.io/component: bluesky, smokewatch/internet: "true"}
    spec:
      containers:
        - name: worker
          args: [worker, ingest, bluesky]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
