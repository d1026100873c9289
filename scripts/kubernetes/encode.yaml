# Set the image, the claim and the manifest's path here and in analyze.yaml. The claim must be ReadWriteMany.
apiVersion: batch/v1
kind: Job
metadata:
  name: modbias-encode
spec:
  completionMode: Indexed
  completions: 8 # N, as in --shard below
  parallelism: 8
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules:
      - action: Ignore # pre-emption and drained nodes cost no attempt
        onPodConditions:
          - type: DisruptionTarget
      - action: FailJob # a fault in the data or the flags, which another attempt would meet again
        onExitCodes:
          operator: In
          values: [1, 2]
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: modbias
          image: modbias
          imagePullPolicy: IfNotPresent
          args: [encode, /work/data.csv, --features=/work/features, --device=cuda, "--shard=$(JOB_COMPLETION_INDEX)/8"]
          resources:
            requests:
              cpu: "8"
              memory: 8Gi
            limits:
              nvidia.com/gpu: 1
          volumeMounts:
            - name: work
              mountPath: /work
      volumes:
        - name: work
          persistentVolumeClaim:
            claimName: modbias
