# Replicas and a worker, around a PostgreSQL database and an S3 bucket that exist already.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, worker.yaml]
images:
  - { name: lda-service, newName: registry.example.com/lda-service, newTag: 0.3.0 }
patches:
  - path: server.yaml
  - path: storage.yaml
    target: { kind: Deployment }
