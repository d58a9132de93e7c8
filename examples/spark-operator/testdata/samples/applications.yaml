# A server, which runs until it is deleted.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: server}
spec:
  type: Scala
  mode: cluster
  image: spark:4.0.4
  sparkVersion: 4.0.4
  mainClass: org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
  mainApplicationFile: local:///app.jar
  driver: {cores: 1, memory: 512m, serviceAccount: spark-operator-spark}
  executor: {instances: 2, cores: 1, memory: 512m}
---
# A job, which ends.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: job}
spec:
  type: Scala
  mode: cluster
  image: spark:4.0.4
  sparkVersion: 4.0.4
  mainClass: Main
  mainApplicationFile: local:///app.jar
  driver: {cores: 1, memory: 512m, serviceAccount: spark-operator-spark}
  executor: {instances: 1, cores: 1, memory: 512m}
