apiVersion: spark.apache.org/v1beta1
kind: SparkApplication
metadata: {name: legacy, namespace: analytics}
spec:
  pyFiles: local:///opt/jobs/legacy.py
  runtimeVersions: {sparkVersion: 3.5.6, scalaVersion: "2.12"}
  proxyUser: reports
  driverServiceIngressList:
    - serviceMetadata: {name: legacy-ui}
