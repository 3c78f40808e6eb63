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
            - { name: LDA_MODEL_FILES, value: /models/default.safetensors }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
