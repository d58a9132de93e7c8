# A list of faults from the manual is appended to this file.
apiVersion: squall/v1
kind: Scenario
seed: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi, namespace: team}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
      sparkConf:
        spark.model.taskDuration: 1min
        spark.kubernetes.executor.label.example.com/inject-init: "true"
steps:
  - {apply: SparkApplication/pi, settle: true}
  - {delete: SparkApplication/pi}
faults:
