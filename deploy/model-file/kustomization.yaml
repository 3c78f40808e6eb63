# Serves a model that is baked into the image, with no database or worker.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
images:
  - { name: lda-service, newName: registry.example.com/tickets, newTag: "1" }
patches:
  - path: server.yaml
