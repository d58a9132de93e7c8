# A soak in eight shards. Each pod learns its shard from JOB_COMPLETION_INDEX, and
# one that replaces it goes on from the folder on the volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: squall-soak
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: squall-soak
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  # A pod that overlapped with the one it replaces would start afresh.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
      # A finding is the shard's answer.
      - action: FailIndex
        onExitCodes: {containerName: soak, operator: In, values: [1]}
      # Status 2 may be a write error that passes, and 3 is also what SIGTERM gives.
      # So those count towards the shard's retries, each of which goes on from the last.
  template:
    spec:
      restartPolicy: Never
      # A soak never talks to the cluster that it runs in.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: soak
          image: squall-soak
          imagePullPolicy: IfNotPresent
          # Add ./... for an operator's own tests.
          args: [soak, --shard=auto/8, --for=8h, --workers=2, --memory=1536Mi, --out=/out]
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: out, mountPath: /out}
      volumes:
        - name: out
          persistentVolumeClaim: {claimName: squall-soak}
