# Three nodes behind a service. Set the image to where you pushed it, and make the secret first:
#
#   kubectl create secret generic snowmint --from-file=tokens.toml --from-literal=store=postgres://…
apiVersion: apps/v1
# Slots come from the store, so pods need no stable names and no volumes.
kind: Deployment
metadata:
  name: snowmint
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: snowmint
  template:
    metadata:
      labels:
        app.kubernetes.io/name: snowmint
    spec:
      # The drain delay, the requests in progress and the release of the slots: 23 s at most.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: snowmint
      containers:
        - name: snowmint
          image: snowmint:0.2.0
          args:
            - serve
            - --listen=0.0.0.0:7669
            - --resp-listen=0.0.0.0:7670
            - --tokens=/etc/snowmint/tokens.toml
            - --log-format=json
            - --threads=2
            # While the database is away, the pod stays unready rather than in a crash loop.
            - --start-timeout=forever
          env:
            - name: SNOWMINT_STORE
              valueFrom:
                secretKeyRef:
                  name: snowmint
                  key: store
          ports:
            - name: http
              containerPort: 7669
            - name: resp
              containerPort: 7670
          # Not /readyz: a restart would throw away the reserve that rides out a store outage.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          resources:
            requests:
              cpu: 250m
              memory: 64Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # A folder and not a subPath, so that changed tokens reach running pods.
          volumeMounts:
            - name: tokens
              mountPath: /etc/snowmint
              readOnly: true
      volumes:
        - name: tokens
          secret:
            secretName: snowmint
            items:
              - key: tokens.toml
                path: tokens.toml
---
apiVersion: v1
kind: Service
metadata:
  name: snowmint
spec:
  selector:
    app.kubernetes.io/name: snowmint
  ports:
    - name: tcp-api
      port: 7669
      targetPort: http
    - name: tcp-resp
      port: 7670
      targetPort: resp
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: snowmint
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: snowmint
