apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: wordcount}
spec:
  mainClass: com.example.WordCount
  jars: local:///opt/jobs/wordcount.jar
  driverArgs: [--input, "s3a://books/$(SHELF)"]
  runtimeVersions: {sparkVersion: 4.1.0}
  sparkConf:
    spark.kubernetes.container.image: "registry.example.com/data/jobs:{{SPARK_VERSION}}"
    spark.kubernetes.authenticate.driver.serviceAccountName: jobs
    spark.dynamicAllocation.enabled: "true"
    spark.dynamicAllocation.maxExecutors: "3"
  applicationTolerations:
    resourceRetainPolicy: OnFailure
    ttlAfterStopMillis: 20000
