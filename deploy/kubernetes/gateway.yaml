apiVersion: apps/v1
kind: Deployment
metadata: { name: gateway }
spec:
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } # a second pod might not get the volume
  selector: { matchLabels: { app.kubernetes.io/component: gateway } }
  template:
    metadata: { labels: { app.kubernetes.io/component: gateway } }
    spec:
      containers:
        - name: portico
          command: [portico, serve]
          ports: [{ name: metrics, containerPort: 8080 }]
          readinessProbe: { httpGet: { path: /healthz, port: 8080 }, timeoutSeconds: 5 }
          env:
            - { name: POSTGRES_PASSWORD, valueFrom: { secretKeyRef: { name: portico, key: POSTGRES_PASSWORD } } }
            - { name: PORTICO_DATABASE, value: "postgresql+psycopg://portico:$(POSTGRES_PASSWORD)@portico-postgres:5432/portico" }
            - { name: PORTICO_TOKEN, valueFrom: { secretKeyRef: { name: portico, key: PORTICO_TOKEN } } }
            - { name: PORTICO_GATEWAY__LISTEN, value: "0.0.0.0:8080" }
            - { name: PORTICO_HOME, value: /var/lib/portico }
          volumeMounts: [{ name: home, mountPath: /var/lib/portico }]
      volumes: [{ name: home, persistentVolumeClaim: { claimName: home } }]
---
# For the ledger that a restore applies.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: home }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: gateway }
spec:
  selector: { app.kubernetes.io/component: gateway }
  ports: [{ port: 8080 }]
