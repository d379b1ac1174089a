apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app.kubernetes.io/component: web}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# Lists every worker for Prometheus. One that is waiting out an outage matters most.
apiVersion: v1
kind: Service
metadata:
  name: workers
  labels: {app.kubernetes.io/name: smokewatch}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: smokewatch}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  tls:
    - hosts: [smokewatch.example.org]
      secretName: web-tls
  rules:
    - host: smokewatch.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: web, port: {name: http}}
