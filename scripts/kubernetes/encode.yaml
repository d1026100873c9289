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
      - action: FailIndex # a fault that another attempt would meet again; the other shards go on
        onExitCodes:
          operator: In
          values: [1]
      - action: FailJob # wrong flags, which all shards have
        onExitCodes:
          operator: In
          values: [2]
  template:
    spec:
      restartPolicy: Never
      shareProcessNamespace: true # as process 1, modbias could not abort, and a crash would exit with 2
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: modbias
          image: modbias
          imagePullPolicy: IfNotPresent
          args: [encode, /work/data.csv, --features=/work/features, --device=cuda, "--shard=$(JOB_COMPLETION_INDEX)/8"]
          env:
            - name: GOMAXPROCS # a pod with no CPU limit sees all of the node's cores
              valueFrom:
                resourceFieldRef:
                  resource: requests.cpu
                  divisor: "1"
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
