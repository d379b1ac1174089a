apiVersion: apps/v1
kind: Deployment
metadata:
  name: discourse
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  # The new pod takes webhooks before the old one stops, since Discourse may not retry them.
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/component: discourse}
  template:
    metadata:
      labels: {app.kubernetes.io/component: discourse, smokewatch/internet: "true"}
    spec:
      containers:
        - name: worker
          args: [worker, ingest, discourse]
          envFrom:
            - configMapRef: {name: smokewatch}
            - secretRef: {name: smokewatch}
            - secretRef: {name: smokewatch-discourse}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
          ports:
            - {name: webhook, containerPort: 8090}
