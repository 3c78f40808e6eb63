# It has no probe: a worker that fails ends its own process. ../base/server.yaml explains the rest.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lda-worker
spec:
  replicas: 1
  selector:
    matchLabels: &worker { app.kubernetes.io/name: lda-service, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: *worker
    spec:
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      enableServiceLinks: false
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: lda-service
          image: lda-service
          args: [worker]
          envFrom:
            - secretRef: { name: lda-service }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            # A job takes one thread for each core of this limit.
            limits: { cpu: "2", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /data }
      volumes:
        - { name: scratch, emptyDir: {} }
