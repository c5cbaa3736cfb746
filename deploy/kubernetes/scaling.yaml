# Needs an adapter, such as prometheus-adapter, that serves each pod's sum of quarkmind_lag_records.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: quarkmind-chat }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: quarkmind-chat }
  minReplicas: 2
  maxReplicas: 16 # the partition count
  metrics:
    - type: Pods
      pods:
        metric: { name: quarkmind_lag_records }
        target: { type: AverageValue, averageValue: "1000" }
  behavior: # each change of size moves partitions, whose caches then start cold
    scaleUp: { stabilizationWindowSeconds: 60 }
    scaleDown: { stabilizationWindowSeconds: 900 }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: quarkmind-mind }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: quarkmind-mind }
  minReplicas: 2
  maxReplicas: 16 # the partition count
  metrics:
    - type: Pods
      pods:
        metric: { name: quarkmind_lag_records }
        target: { type: AverageValue, averageValue: "1000" }
  behavior: # each change of size moves partitions, whose caches then start cold
    scaleUp: { stabilizationWindowSeconds: 60 }
    scaleDown: { stabilizationWindowSeconds: 900 }
