apiVersion: apps/v1
kind: Deployment
metadata: { name: redis }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app.kubernetes.io/component: redis } }
  template:
    metadata: { labels: { app.kubernetes.io/component: redis } }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 999, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: redis
          image: redis:7.4-alpine
          # Frames pass through here, so nothing may reach a disk. Eviction would drop whole streams.
          command: [redis-server, --save, "", --appendonly, "no", --maxmemory, 1gb, --maxmemory-policy, noeviction,
            --requirepass, $(REDISCLI_AUTH)]
          env:
            - { name: REDISCLI_AUTH, valueFrom: { secretKeyRef: { name: portico, key: REDIS_PASSWORD } } }
          readinessProbe: { exec: { command: [redis-cli, -e, ping] } }
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 1536Mi }
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: redis }
spec:
  selector: { app.kubernetes.io/component: redis }
  ports: [{ port: 6379 }]
