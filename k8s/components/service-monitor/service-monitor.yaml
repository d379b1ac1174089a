apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: smokewatch
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: smokewatch}
  endpoints:
    - {port: metrics, interval: 15s}
