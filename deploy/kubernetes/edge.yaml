apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: stride-edge
spec:
  serviceName: stride-nodes
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: stride, app.kubernetes.io/component: edge}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stride, app.kubernetes.io/component: edge}
    spec:
      # Above the drain delay plus 20 seconds for open requests.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # The variables made for these Services would share the prefix of Stride's settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: stride, app.kubernetes.io/component: edge}
      containers:
        - name: stride
          image: stride
          args: [edge]
          envFrom:
            - configMapRef: {name: stride}
          env:
            - name: STRIDE_NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: public, containerPort: 8080}
            - {name: ops, containerPort: 8082}
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 5
            failureThreshold: 120
          # Not /readyz: a restart mends neither a long replay nor a Kafka outage.
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stride-edge
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: stride, app.kubernetes.io/component: edge}
---
apiVersion: v1
kind: Service
metadata:
  name: stride-public
spec:
  type: LoadBalancer
  # Keeps the visitor's address.
  externalTrafficPolicy: Local
  selector: {app.kubernetes.io/name: stride, app.kubernetes.io/component: edge}
  ports:
    - {name: public, port: 80, targetPort: public}
