apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: classify
spec:
  scaleTargetRef: {name: classify}
  minReplicaCount: 2  # never zero: a crisis must not wait for a pod to start
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        # KEDA connects from its own namespace, so it needs the full name.
        bootstrapServers: kafka.smokewatch.svc:9092
        consumerGroup: smokewatch.classify
        topic: smokewatch.posts.matched
        lagThreshold: "500"
        offsetResetPolicy: earliest
