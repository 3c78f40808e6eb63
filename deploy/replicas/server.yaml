apiVersion: apps/v1
kind: Deployment
metadata:
  name: lda-service
spec:
  template:
    spec:
      containers:
        - name: lda-service
          env:
            - { name: LDA_RUN_JOBS, value: "false" }
            # The default would not fit into the limit.
            - { name: LDA_MODEL_CACHE_BYTES, value: 512MiB }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
