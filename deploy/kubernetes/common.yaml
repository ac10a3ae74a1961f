# What Portico's own four Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      enableServiceLinks: false # they would set variables that begin with PORTICO_
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      securityContext: { runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: portico
          image: portico
          env:
            - { name: REDIS_PASSWORD, valueFrom: { secretKeyRef: { name: portico, key: REDIS_PASSWORD } } }
            - { name: PORTICO_REDIS, value: "redis://:$(REDIS_PASSWORD)@portico-redis:6379/0" }
            - { name: PORTICO_CONFIG, value: /etc/portico/portico.toml }
            - { name: PORTICO_WORKERS__METRICS, value: "0.0.0.0:9464" }
          startupProbe: { httpGet: { path: /metrics, port: metrics }, periodSeconds: 2, failureThreshold: 150 }
          livenessProbe: { httpGet: { path: /metrics, port: metrics }, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 100m, memory: 400Mi }
            limits: { memory: 2Gi }
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: settings, mountPath: /etc/portico, readOnly: true }
            - { name: models, mountPath: /var/cache/portico }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: settings, secret: { secretName: portico-settings } }
        - { name: models, emptyDir: {} }
        - { name: tmp, emptyDir: { medium: Memory } }
