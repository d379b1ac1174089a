# The workers with one Kafka, Redis and PostgreSQL, for trying things out on invented posts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: smokewatch
resources:
  - ../../base
  - kafka.yaml
  - postgres.yaml
  - redis.yaml
  - network.yaml
configMapGenerator:
  - name: smokewatch
    behavior: merge
    literals:
      - SMOKEWATCH_WEB__PUBLIC_URL=http://127.0.0.1:8000
# These values are public. Real posts need secrets of your own.
secretGenerator:
  - name: smokewatch
    literals:
      - SMOKEWATCH_SECRET_KEY=for-development-only-never-for-real-posts
      - SMOKEWATCH_DATABASE_URL=postgresql://smokewatch:development@postgres/smokewatch
      - SMOKEWATCH_REDIS__URL=redis://redis:6379/0
  - name: postgres
    literals:
      - POSTGRES_USER=smokewatch
      - POSTGRES_PASSWORD=development
patches:
  # Reached with `kubectl port-forward` instead.
  - patch: |
      $patch: delete
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web, namespace: smokewatch}
  - path: server.yaml
    target: {kind: StatefulSet}
