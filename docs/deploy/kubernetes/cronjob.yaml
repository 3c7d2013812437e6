# A nightly survey on Kubernetes 1.33 or later. See docs/scheduling.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mcpsurvey-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: mcpsurvey
spec:
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 5 # SHARDS, and one more to merge
      parallelism: 4
      backoffLimitPerIndex: 2
      maxFailedIndexes: 0 # otherwise the merge would wait for a shard that has given up
      activeDeadlineSeconds: 72000
      podFailurePolicy:
        rules:
          - action: Ignore # an evicted pod is replaced, and resumes
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
          - action: FailJob # bad input or too little captured: a retry would fail in the same way
            onExitCodes:
              operator: In
              values: [2, 3]
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 120
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            fsGroup: 1000
            fsGroupChangePolicy: OnRootMismatch
            # The default profiles forbid the namespaces and mounts that the sandbox is made of.
            seccompProfile:
              type: Unconfined
            appArmorProfile:
              type: Unconfined
          containers:
            - name: mcpsurvey
              image: registry.example.com/mcpsurvey:1
              args: [mcpsurvey-nightly]
              env:
                - name: SHARDS
                  value: "4"
                - name: CORPUS
                  value: /corpus/servers.toml
                - name: DATA
                  value: /data
                - name: CACHE_SIZE # for each shard
                  value: 10GB
                - name: KEEP
                  value: "14"
                - name: MIN_CAPTURED
                  value: "80"
                - name: NIGHT
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
              resources:
                requests:
                  cpu: "2"
                  memory: 4Gi
                limits:
                  cpu: "2"
                  memory: 8Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - { name: corpus, mountPath: /corpus, readOnly: true }
                - { name: data, mountPath: /data }
                - { name: home, mountPath: /home/node }
                - { name: tmp, mountPath: /tmp }
          volumes:
            - name: corpus
              configMap:
                name: mcpsurvey-corpus
            - name: data
              persistentVolumeClaim:
                claimName: mcpsurvey-data
            - name: home
              emptyDir: {}
            - name: tmp
              emptyDir: {}
