apiVersion: apps/v1
kind: Deployment
metadata:
  name: x
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  strategy: {type: Recreate}  # never two connections at once
  selector:
    matchLabels: {app.kubernetes.io/component: x}
  template:
    metadata:
      labels: {app.kubernetes.io/component: x, smokewatch/internet: "true"}
    spec:
      containers:
        - name: worker
          args: [worker, ingest, x]
          envFrom:
            - configMapRef: {name: smokewatch}
            - secretRef: {name: smokewatch}
            - secretRef: {name: smokewatch-x}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
