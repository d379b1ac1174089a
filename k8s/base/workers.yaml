# What differs between the workers. components/worker adds all that they share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: ingest}
  template:
    metadata:
      labels: {app.kubernetes.io/component: ingest}
    spec:
      containers:
        - name: worker
          args: [worker, ingest]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: filter
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: filter}
  template:
    metadata:
      labels: {app.kubernetes.io/component: filter}
    spec:
      containers:
        - name: worker
          args: [worker, filter]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
---
# The autoscaler sets its replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: classify
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: classify}
  template:
    metadata:
      labels: {app.kubernetes.io/component: classify}
    spec:
      containers:
        - name: worker
          args: [worker, classify]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: "1", memory: 400Mi}
            limits: {memory: 768Mi}
          env:
            - {name: SMOKEWATCH_THREADS, value: "1"}  # as many as the CPU request
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: record
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: record}
  template:
    metadata:
      labels: {app.kubernetes.io/component: record}
    spec:
      containers:
        - name: worker
          args: [worker, record]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: history
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: history}
  template:
    metadata:
      labels: {app.kubernetes.io/component: history}
    spec:
      containers:
        - name: worker
          args: [worker, history]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 384Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notify
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: notify}
  template:
    metadata:
      labels: {app.kubernetes.io/component: notify, smokewatch/internet: "true"}
    spec:
      containers:
        - name: worker
          args: [worker, notify]
          envFrom:
            - configMapRef: {name: smokewatch}
            - secretRef: {name: smokewatch}
            - secretRef: {name: smokewatch-channels, optional: true}
          resources:
            requests: {cpu: 50m, memory: 160Mi}
            limits: {memory: 384Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: signals
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: signals}
  template:
    metadata:
      labels: {app.kubernetes.io/component: signals}
    spec:
      containers:
        - name: worker
          args: [worker, signals]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 768Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: learn
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: learn}
  template:
    metadata:
      labels: {app.kubernetes.io/component: learn}
    spec:
      containers:
        - name: worker
          args: [worker, learn]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 400Mi}
            limits: {memory: 1Gi}
          env:
            - {name: SMOKEWATCH_THREADS, value: "1"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: web}
  template:
    metadata:
      labels: {app.kubernetes.io/component: web}
    spec:
      containers:
        - name: worker
          args: [worker, web]
          envFrom: [{configMapRef: {name: smokewatch}}, {secretRef: {name: smokewatch}}]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 768Mi}
          env:
            - {name: SMOKEWATCH_THREADS, value: "1"}
          ports:
            - {name: http, containerPort: 8000}
