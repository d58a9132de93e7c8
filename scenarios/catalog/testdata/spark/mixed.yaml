apiVersion: v1
kind: ServiceAccount
metadata: {name: jobs}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dashboards}
data: {refresh: 5m}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: migrate, image: example.com/migrate:7}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: object-store}
spec:
  selector:
    matchLabels: {app: object-store}
  template:
    metadata:
      labels: {app: object-store}
    spec:
      containers:
        - {name: store, image: example.com/object-store:3}
---
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: a-name-that-is-too-long-to-be-used-whole-in-an-application-id}
spec:
  mainClass: com.example.Load
  runtimeVersions: {sparkVersion: 4.2.0}
