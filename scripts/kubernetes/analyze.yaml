# Apply this when modbias-encode is complete. Before that it fails, and names what the store lacks.
apiVersion: batch/v1
kind: Job
metadata:
  name: modbias-analyze
spec:
  backoffLimit: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
      - action: FailJob
        onExitCodes:
          operator: In
          values: [1, 2]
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
          args: [analyze, /work/data.csv, --features=/work/features, --no-encode, --output=/work/run]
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
          volumeMounts:
            - name: work
              mountPath: /work
      volumes:
        - name: work
          persistentVolumeClaim:
            claimName: modbias
