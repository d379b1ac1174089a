apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: {app.kubernetes.io/component: redis}
  ports: [{port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  selector:
    matchLabels: {app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: server
          image: redis:7.4
          ports: [{name: server, containerPort: 6379}]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 384Mi}
          args: [--save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
