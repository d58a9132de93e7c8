package patterns

// samples are a CRD and the manifests that its users would find beside it.
type samples struct{ crd, manifests string }

var (
	clusters = samples{clusterCRD, `
{apiVersion: patterns.squall.test/v1, kind: Cluster, metadata: {name: small}, spec: {replicas: 1}}
---
{apiVersion: patterns.squall.test/v1, kind: Cluster, metadata: {name: large}, spec: {replicas: 3, remote: true}}
`}
	clustersWithStorage = samples{clusterCRD, `
{apiVersion: patterns.squall.test/v1, kind: Cluster, metadata: {name: queue}, spec: {replicas: 2, storage: 10Gi}}
---
{apiVersion: patterns.squall.test/v1, kind: Cluster, metadata: {name: queue}, spec: {replicas: 2, storage: 15Gi}}
`}
	tasks = samples{taskCRD, `
apiVersion: patterns.squall.test/v1
kind: Task
metadata: {name: report}
spec: {image: report, initImage: fetch, podAnnotations: {squall.dev/run-for: 30s}}
---
apiVersion: patterns.squall.test/v1
kind: Task
metadata: {name: stream}
spec: {image: stream}
`}
)

// The CRDs limit names, as they must for an operator that puts them in labels and in its children's names.
const clusterCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusters.patterns.squall.test}
spec:
  group: patterns.squall.test
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 40, pattern: '^[a-z][-a-z0-9]*$'}
            spec:
              type: object
              required: [replicas]
              properties:
                replicas: {type: integer, minimum: 1}
                storage: {type: string}
                remote: {type: boolean}
            status:
              type: object
              properties:
                phase: {type: string}
                readyReplicas: {type: integer}
                networkID: {type: string}
                lastHeartbeatTime: {type: string}
`

const taskCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tasks.patterns.squall.test}
spec:
  group: patterns.squall.test
  scope: Namespaced
  names: {kind: Task, plural: tasks}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 40, pattern: '^[a-z][-a-z0-9]*$'}
            spec:
              type: object
              required: [image]
              properties:
                image: {type: string}
                initImage: {type: string}
                podAnnotations: {type: object, additionalProperties: {type: string}}
            status:
              type: object
              properties:
                phase: {type: string}
                reason: {type: string}
`
