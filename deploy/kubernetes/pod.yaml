# What every Deployment here has in common.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    metadata:
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      terminationGracePeriodSeconds: 40 # a drain waits 20 s for model calls
      automountServiceAccountToken: false
      enableServiceLinks: false # or a Service named quarkmind-… would set QUARKMIND_ variables
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: quarkmind
          image: quarkmind
          envFrom:
            - configMapRef: { name: quarkmind }
            - secretRef: { name: quarkmind } # QUARKMIND_REDIS, the model and its key, DISCORD_TOKEN
          ports: [{ name: metrics, containerPort: 9464 }]
          startupProbe: { httpGet: { path: /health, port: metrics }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /health, port: metrics }, periodSeconds: 20, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /ready, port: metrics }, periodSeconds: 10, timeoutSeconds: 5 }
          resources: # a worker uses one core at most
            requests: { cpu: 250m, memory: 512Mi }
            limits: { cpu: "1", memory: 1Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
