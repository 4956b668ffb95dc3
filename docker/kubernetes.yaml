# Two nodes on one Redis. Push the image of docker/Dockerfile, name it below, and then:
#   kubectl create secret generic solverd --from-literal=keys=me:$(openssl rand -hex 24)
#   kubectl apply -f docker/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: solverd
spec:
  replicas: 2
  selector:
    matchLabels: {app: solverd}
  template:
    metadata:
      labels: {app: solverd}
    spec:
      enableServiceLinks: false # they would set SOLVERD_PORT to a URL
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      containers:
        - name: solverd
          image: solverd:0.2.0
          args:
            - serve
            - --redis=redis://solverd-redis:6379
            - --api-key-file=/secrets/keys
            - --drain-s=20
          ports:
            - {name: http, containerPort: 8080}
          resources: # the workers and the memory budget follow these limits
            limits: {cpu: "2", memory: 2Gi}
          lifecycle: # lets the Service stop sending before the listener closes
            preStop: {sleep: {seconds: 3}}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: keys, mountPath: /secrets, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: solverd}
---
apiVersion: v1
kind: Service
metadata:
  name: solverd
spec:
  selector: {app: solverd}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: solverd-redis
spec:
  serviceName: solverd-redis
  selector:
    matchLabels: {app: solverd-redis}
  template:
    metadata:
      labels: {app: solverd-redis}
    spec:
      containers:
        - name: redis
          image: redis:7-alpine
          args: [--appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
          readinessProbe:
            exec: {command: [redis-cli, ping]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: solverd-redis
spec:
  selector: {app: solverd-redis}
  ports:
    - port: 6379
---
# Redis has no password here, so only the nodes may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: solverd-redis
spec:
  podSelector:
    matchLabels: {app: solverd-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: solverd}
