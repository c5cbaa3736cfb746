# One holds the lease, and the other stands by.
apiVersion: apps/v1
kind: Deployment
metadata: { name: quarkmind-discord }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: discord } }
  template:
    metadata: { labels: { app.kubernetes.io/component: discord } }
    spec:
      containers:
        - name: quarkmind
          args: [worker, discord, --character, /characters]
          volumeMounts: [{ name: characters, mountPath: /characters, readOnly: true }]
      volumes:
        - { name: characters, configMap: { name: quarkmind-characters } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: quarkmind-discord }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app.kubernetes.io/component: discord } }
