apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: sql}
spec:
  mainClass: org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
  runtimeVersions: {sparkVersion: 4.2.0}
  applicationTolerations:
    restartConfig: {restartPolicy: Always, maxRestartAttempts: 9223372036854775807}
    instanceConfig: {initExecutors: 1, minExecutors: 1, maxExecutors: 2}
