# Workers and the gateway. Kafka and Redis are yours to bring. See docs/deployment.md.
# NEVER RUN ON A CLUSTER: it is only built and checked against Kubernetes's schemas.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [workers.yaml, gateway.yaml, scaling.yaml]
labels:
  - pairs: { app.kubernetes.io/name: quarkmind }
    includeSelectors: true
images:
  - { name: quarkmind, newTag: 0.1.0 } # add newName for your registry
patches:
  - { path: pod.yaml, target: { kind: Deployment } }
configMapGenerator:
  - name: quarkmind
    literals:
      - QUARKMIND_KAFKA=kafka:9092
      - QUARKMIND_PARTITIONS=16
      - QUARKMIND_REPLICAS=3
      - QUARKMIND_METRICS=0.0.0.0:9464
