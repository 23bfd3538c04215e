apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gangsaw-database
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 20Gi }
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: gangsaw-update
spec:
  schedule: "*/5 * * * *"
  # A database has one writer at a time.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run goes on from the last commit.
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/name: gangsaw
            app.kubernetes.io/component: update
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: update
              image: gangsaw
              args:
                - update-database
                - /logs
                - --db=/data/logs.gangsaw
                - --set=log.processing.distributed.method=cluster
                - --set=log.processing.distributed.join=gangsaw-parse-servers:7946
              env:
                - name: GANGSAW_SECRET
                  valueFrom:
                    secretKeyRef: { name: gangsaw, key: secret }
              volumeMounts:
                - { name: logs, mountPath: /logs, readOnly: true }
                - { name: database, mountPath: /data }
              resources:
                requests: { cpu: "1", memory: 512Mi }
                limits: { memory: 2Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
          volumes:
            # Name the claim that holds your logs.
            - name: logs
              persistentVolumeClaim: { claimName: logs, readOnly: true }
            - name: database
              persistentVolumeClaim: { claimName: gangsaw-database }
