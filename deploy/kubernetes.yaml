# Two copies of the image that Dockerfile builds. Set the image and the addresses, then:
#
#   kubectl apply -f deploy/kubernetes.yaml
#   kubectl exec deploy/orders -- hark status
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/path: /internal/metrics
    spec:
      # Above `grace`, which is 25 seconds unless hark.conf says otherwise.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      containers:
        - name: hark
          image: orders:1
          # On every address, because the kubelet probes the pod's IP.
          args: [run, /app, --http, ":8080"]
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: KAFKA_BROKERS
              value: kafka:9092
            - name: KAFKA_SCHEMA_REGISTRY # for Avro
              value: http://schema-registry:8081
            # Without this secret, each pod generates a token that `kubectl exec` can use.
            - name: HARK_TOKEN
              valueFrom:
                secretKeyRef:
                  name: orders-hark
                  key: token
                  optional: true
          livenessProbe:
            httpGet:
              path: /internal/isAlive
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /internal/isReady
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
            limits:
              memory: 512Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: tmp # for the generated token
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 1Mi
