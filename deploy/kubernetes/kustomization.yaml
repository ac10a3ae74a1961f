# A base for your own overlay, which names the image and adds two Secrets: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: portico-
labels:
  - pairs: { app.kubernetes.io/name: portico }
    includeSelectors: true
resources: [workers.yaml, gateway.yaml, redis.yaml, postgres.yaml]
patches:
  - path: common.yaml
    target: { kind: Deployment, name: capture|alignment|recognition|gateway }
