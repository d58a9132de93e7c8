---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: sparkclusters.spark.apache.org
spec:
  group: spark.apache.org
  names:
    kind: SparkCluster
    listKind: SparkClusterList
    plural: sparkclusters
    shortNames:
    - sparkcluster
    singular: sparkcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentState.currentStateSummary
      name: Current State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              clusterTolerations:
                properties:
                  instanceConfig:
                    properties:
                      initWorkers:
                        format: int32
                        type: integer
                      maxWorkers:
                        format: int32
                        type: integer
                      minWorkers:
                        format: int32
                        type: integer
                    required:
                    - initWorkers
                    - maxWorkers
                    - minWorkers
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - instanceConfig
                type: object
                x-kubernetes-preserve-unknown-fields: true
              masterSpec:
                properties:
                  serviceMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              runtimeVersions:
                properties:
                  sparkVersion:
                    type: string
                required:
                - sparkVersion
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sparkConf:
                additionalProperties:
                  type: string
                type: object
              suspend:
                type: boolean
              workerSpec:
                properties:
                  horizontalPodAutoscalerSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - clusterTolerations
            - runtimeVersions
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              currentAttemptSummary:
                properties:
                  attemptInfo:
                    properties:
                      failureRestartCounter:
                        format: int64
                        type: integer
                      id:
                        format: int64
                        type: integer
                      restartCounter:
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          type: string
                        lastObservedDriverStatus:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                      type: object
                    type: object
                type: object
              currentState:
                properties:
                  currentStateSummary:
                    type: string
                  lastObservedDriverStatus:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lastTransitionTime:
                    format: date-time
                    type: string
                  message:
                    type: string
                type: object
              previousAttemptSummary:
                properties:
                  attemptInfo:
                    properties:
                      failureRestartCounter:
                        format: int64
                        type: integer
                      id:
                        format: int64
                        type: integer
                      restartCounter:
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          type: string
                        lastObservedDriverStatus:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                      type: object
                    type: object
                type: object
              stateTransitionHistory:
                additionalProperties:
                  properties:
                    currentStateSummary:
                      type: string
                    lastObservedDriverStatus:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                  type: object
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.currentState.currentStateSummary
      name: Current State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              clusterTolerations:
                properties:
                  instanceConfig:
                    properties:
                      initWorkers:
                        format: int32
                        type: integer
                      maxWorkers:
                        format: int32
                        type: integer
                      minWorkers:
                        format: int32
                        type: integer
                    required:
                    - initWorkers
                    - maxWorkers
                    - minWorkers
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - instanceConfig
                type: object
                x-kubernetes-preserve-unknown-fields: true
              masterSpec:
                properties:
                  serviceMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              runtimeVersions:
                properties:
                  sparkVersion:
                    type: string
                required:
                - sparkVersion
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sparkConf:
                additionalProperties:
                  type: string
                type: object
              suspend:
                type: boolean
              workerSpec:
                properties:
                  horizontalPodAutoscalerSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - clusterTolerations
            - runtimeVersions
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              currentAttemptSummary:
                properties:
                  attemptInfo:
                    properties:
                      failureRestartCounter:
                        format: int64
                        type: integer
                      id:
                        format: int64
                        type: integer
                      restartCounter:
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          type: string
                        lastObservedDriverStatus:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                      type: object
                    type: object
                type: object
              currentState:
                properties:
                  currentStateSummary:
                    type: string
                  lastObservedDriverStatus:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lastTransitionTime:
                    format: date-time
                    type: string
                  message:
                    type: string
                type: object
              previousAttemptSummary:
                properties:
                  attemptInfo:
                    properties:
                      failureRestartCounter:
                        format: int64
                        type: integer
                      id:
                        format: int64
                        type: integer
                      restartCounter:
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          type: string
                        lastObservedDriverStatus:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                      type: object
                    type: object
                type: object
              stateTransitionHistory:
                additionalProperties:
                  properties:
                    currentStateSummary:
                      type: string
                    lastObservedDriverStatus:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                  type: object
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
