# Named one by one, so that a pod does not start without them and keep models to itself.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-deployment
spec:
  template:
    spec:
      containers:
        - name: lda-service
          env:
            - name: LDA_DATABASE_URL
              valueFrom: { secretKeyRef: { name: lda-service, key: LDA_DATABASE_URL } }
            - name: LDA_STORE_URL
              valueFrom: { secretKeyRef: { name: lda-service, key: LDA_STORE_URL } }
