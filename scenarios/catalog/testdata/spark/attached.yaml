apiVersion: spark.apache.org/v1beta1
kind: SparkCluster
metadata: {name: pool}
spec:
  runtimeVersions: {sparkVersion: 4.2.0}
  clusterTolerations:
    instanceConfig: {initWorkers: 2, minWorkers: 2, maxWorkers: 4}
  workerSpec:
    statefulSetSpec:
      template:
        spec:
          containers:
            - name: worker
              resources:
                requests: {cpu: 500m}
---
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: collect}
spec:
  mainClass: com.example.Collect
  runtimeVersions: {sparkVersion: 4.2.0}
  sparkConf:
    spark.master: spark://pool-master-svc:7077
    spark.model.resultSize: 8m
