# Either Job fits the quota, but not both at once. They start suspended, as Kueue's webhook would leave them.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels:
    kueue.x-k8s.io/queue-name: main
spec:
  suspend: true
  parallelism: 2
  completions: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: train:1.0
          resources:
            requests: {cpu: 1}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  labels:
    kueue.x-k8s.io/queue-name: main
spec:
  suspend: true
  parallelism: 1
  completions: 1
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: report:1.0
          resources:
            requests: {cpu: 2}
