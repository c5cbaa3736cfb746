# pod.yaml adds the image, probes and limits, and scaling.yaml sets the replicas of the first two.
apiVersion: apps/v1
kind: Deployment
metadata: { name: quarkmind-chat }
spec:
  selector: { matchLabels: { app.kubernetes.io/component: chat } }
  template:
    metadata: { labels: { app.kubernetes.io/component: chat } }
    spec:
      containers:
        - name: quarkmind
          args: [worker, chat]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: quarkmind-mind }
spec:
  selector: { matchLabels: { app.kubernetes.io/component: mind } }
  template:
    metadata: { labels: { app.kubernetes.io/component: mind } }
    spec:
      containers:
        - name: quarkmind
          args: [worker, mind, knowledge]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: quarkmind-pool }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: pool } }
  template:
    metadata: { labels: { app.kubernetes.io/component: pool } }
    spec:
      containers:
        - name: quarkmind
          args: [worker, pool]
          env: [{ name: QUARKMIND_TOOL_FILES, value: /characters }] # it starts their MCP servers
          volumeMounts: [{ name: characters, mountPath: /characters, readOnly: true }]
      volumes:
        - { name: characters, configMap: { name: quarkmind-characters, optional: true } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: quarkmind-game }
spec:
  replicas: 1
  selector: { matchLabels: { app.kubernetes.io/component: game } }
  template:
    metadata: { labels: { app.kubernetes.io/component: game } }
    spec:
      containers:
        - name: quarkmind
          args: [worker, game]
