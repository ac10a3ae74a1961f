apiVersion: apps/v1
kind: Deployment
metadata: { name: capture }
spec:
  strategy: { type: Recreate } # a camera has one capture worker at a time
  selector: { matchLabels: { app.kubernetes.io/component: capture } }
  template:
    metadata: { labels: { app.kubernetes.io/component: capture } }
    spec:
      containers:
        - name: portico
          command: [portico, capture, --may-idle]
          ports: [{ name: metrics, containerPort: 9464 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: alignment }
spec:
  selector: { matchLabels: { app.kubernetes.io/component: alignment } }
  template:
    metadata: { labels: { app.kubernetes.io/component: alignment } }
    spec:
      containers:
        - name: portico
          command: [portico, align]
          ports: [{ name: metrics, containerPort: 9464 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: recognition }
spec:
  selector: { matchLabels: { app.kubernetes.io/component: recognition } }
  template:
    metadata: { labels: { app.kubernetes.io/component: recognition } }
    spec:
      containers:
        - name: portico
          command: [portico, recognize]
          ports: [{ name: metrics, containerPort: 9464 }]
          env:
            - { name: POSTGRES_PASSWORD, valueFrom: { secretKeyRef: { name: portico, key: POSTGRES_PASSWORD } } }
            - { name: PORTICO_DATABASE, value: "postgresql+psycopg://portico:$(POSTGRES_PASSWORD)@portico-postgres:5432/portico" }
---
# Lists each pod that has a metrics port, for Prometheus to find through DNS or a ServiceMonitor.
apiVersion: v1
kind: Service
metadata: { name: metrics }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: portico }
  ports: [{ name: metrics, port: 9464, targetPort: metrics }]
