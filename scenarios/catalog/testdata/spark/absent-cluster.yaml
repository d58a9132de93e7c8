apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: stranded}
spec:
  mainClass: com.example.Query
  runtimeVersions: {sparkVersion: 4.2.0}
  sparkConf:
    spark.master: spark://nowhere-master-svc:7077
