apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: classify
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: classify}
  minReplicas: 2
  maxReplicas: 6  # kafka.partitions: more would stand idle
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: filter
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: filter}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: classify
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: classify}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: notify
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: notify}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: web}
