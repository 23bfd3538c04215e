# The name of a headless service stands for every pod, so it is the only seed that anyone needs.
apiVersion: v1
kind: Service
metadata:
  name: gangsaw-parse-servers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: gangsaw
    app.kubernetes.io/component: parse-server
  ports:
    - { name: gossip, port: 7946 }
    - { name: metrics, port: 9102 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gangsaw-parse-servers
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: gangsaw
      app.kubernetes.io/component: parse-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gangsaw
        app.kubernetes.io/component: parse-server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: parse-server
          image: gangsaw
          args:
            - parse-server
            - --gossip=[$(POD_IP)]:7946
            - --join=gangsaw-parse-servers:7946
            - --metrics=[$(POD_IP)]:9102
            - --output=json
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            - name: GANGSAW_SECRET
              valueFrom:
                secretKeyRef: { name: gangsaw, key: secret }
          ports:
            - { name: grpc, containerPort: 9987 }
            - { name: gossip, containerPort: 7946 }
            - { name: gossip-udp, containerPort: 7946, protocol: UDP }
            - { name: metrics, containerPort: 9102 }
          # The health service answers without the secret.
          readinessProbe:
            grpc: { port: 9987 }
          livenessProbe:
            grpc: { port: 9987 }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          # The server runs one worker for each processor of its limit.
          resources:
            requests: { cpu: "2", memory: 512Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
