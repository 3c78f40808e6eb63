apiVersion: apps/v1
kind: Deployment
metadata:
  name: lda-service
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: &server { app.kubernetes.io/name: lda-service, app.kubernetes.io/component: server }
  template:
    metadata:
      labels: *server
    spec:
      # Longer than the image's LDA_DRAIN_SECONDS and LDA_SHUTDOWN_SECONDS together.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      # Their variables would start with LDA_, as the settings do.
      enableServiceLinks: false
      # The pod's own first process then reaps the children of a process that was killed.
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
          ports:
            - { name: http, containerPort: 8000 }
          envFrom:
            - secretRef: { name: lda-service }
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /data }
      volumes:
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: lda-service
spec:
  selector: { app.kubernetes.io/name: lda-service, app.kubernetes.io/component: server }
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lda-service
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: lda-service, app.kubernetes.io/component: server }
