# What both deployments share. Apply ../model-file or ../replicas; docs/containers.md explains them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml]
