apiVersion: v1
kind: Service
metadata:
  name: discourse
spec:
  selector: {app.kubernetes.io/component: discourse}
  ports:
    - {name: webhook, port: 80, targetPort: webhook}
---
# A host of its own, so that the forum can reach it while the dashboard stays internal.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: discourse
spec:
  tls:
    - hosts: [hooks.smokewatch.example.org]
      secretName: discourse-tls
  rules:
    - host: hooks.smokewatch.example.org
      http:
        paths:
          - path: /discourse
            pathType: Exact
            backend:
              service: {name: discourse, port: {name: webhook}}
