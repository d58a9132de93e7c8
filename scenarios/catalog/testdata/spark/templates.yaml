apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: templated
  labels: {kueue.x-k8s.io/queue-name: nightly}
spec:
  mainClass: com.example.Nightly
  runtimeVersions: {sparkVersion: 4.2.0}
  driverSpec:
    podTemplateSpec:
      metadata:
        annotations: {example.com/team: data}
      spec:
        containers:
          - {name: log-shipper, image: example.com/log-shipper:2}
  executorSpec:
    podTemplateSpec:
      spec:
        terminationGracePeriodSeconds: 0
        initContainers:
          - {name: warm-up, image: example.com/warm-up:1}
        volumes:
          - {name: scratch, emptyDir: {}}
