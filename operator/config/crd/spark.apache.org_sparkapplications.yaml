---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: sparkapplications.spark.apache.org
spec:
  group: spark.apache.org
  names:
    kind: SparkApplication
    listKind: SparkApplicationList
    plural: sparkapplications
    shortNames:
    - sparkapp
    singular: sparkapplication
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
              applicationTolerations:
                properties:
                  applicationTimeoutConfig:
                    properties:
                      driverReadyTimeoutMillis:
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        format: int64
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  instanceConfig:
                    properties:
                      initExecutors:
                        format: int32
                        type: integer
                      maxExecutors:
                        format: int32
                        type: integer
                      minExecutors:
                        format: int32
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resourceRetainDurationMillis:
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    enum:
                    - Never
                    - Always
                    - OnFailure
                    type: string
                  restartConfig:
                    properties:
                      maxRestartAttempts:
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        format: int64
                        type: integer
                      restartPolicy:
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        - OnInfrastructureFailure
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ttlAfterStopMillis:
                    format: int64
                    type: integer
                type: object
                x-kubernetes-preserve-unknown-fields: true
              configMapSpecs:
                items:
                  properties:
                    data:
                      additionalProperties:
                        type: string
                      type: object
                    name:
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              deploymentMode:
                enum:
                - ClusterMode
                - ClientMode
                type: string
              driverArgs:
                items:
                  type: string
                type: array
              driverSpec:
                properties:
                  podTemplateSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              executorSpec:
                properties:
                  podTemplateSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              jars:
                type: string
              mainClass:
                type: string
              pyFiles:
                type: string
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
            required:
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
              applicationTolerations:
                properties:
                  applicationTimeoutConfig:
                    properties:
                      driverReadyTimeoutMillis:
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        format: int64
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  instanceConfig:
                    properties:
                      initExecutors:
                        format: int32
                        type: integer
                      maxExecutors:
                        format: int32
                        type: integer
                      minExecutors:
                        format: int32
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resourceRetainDurationMillis:
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    enum:
                    - Never
                    - Always
                    - OnFailure
                    type: string
                  restartConfig:
                    properties:
                      maxRestartAttempts:
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        format: int64
                        type: integer
                      restartPolicy:
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        - OnInfrastructureFailure
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ttlAfterStopMillis:
                    format: int64
                    type: integer
                type: object
                x-kubernetes-preserve-unknown-fields: true
              configMapSpecs:
                items:
                  properties:
                    data:
                      additionalProperties:
                        type: string
                      type: object
                    name:
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              deploymentMode:
                enum:
                - ClusterMode
                - ClientMode
                type: string
              driverArgs:
                items:
                  type: string
                type: array
              driverSpec:
                properties:
                  podTemplateSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              executorSpec:
                properties:
                  podTemplateSpec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              jars:
                type: string
              mainClass:
                type: string
              pyFiles:
                type: string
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
            required:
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
