# What the restricted Pod Security profile asks of each server.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: any
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/name: smokewatch-server}
    spec:
      automountServiceAccountToken: false
      # Kafka's image would read the KAFKA_PORT of its own Service as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          readinessProbe:
            tcpSocket: {port: server}
