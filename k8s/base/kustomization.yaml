apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - workers.yaml
  - migrate.yaml
  - services.yaml
  - availability.yaml
  - network.yaml
components:
  - ../components/worker
namespace: smokewatch
# Its name carries a hash of its content, so a changed setting restarts the workers.
configMapGenerator:
  - name: smokewatch
    literals:
      - SMOKEWATCH_KAFKA__SERVERS=kafka:9092
      - SMOKEWATCH_MONITORING__PORT=9464
      - SMOKEWATCH_WEB__PUBLIC_URL=https://smokewatch.example.org
