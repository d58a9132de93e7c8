package conformance

import (
	"fmt"
	"net/http"
	"slices"
)

// Bodies that many cases start from.
const (
	oneContainer = `containers: [{name: c, image: "i:1"}]`
	appTemplate  = `template: {metadata: {labels: {app: a}}, spec: {` + oneContainer + `}}`
	appPods      = `selector: {matchLabels: {app: a}}, ` + appTemplate
	jobTemplate  = `template: {spec: {restartPolicy: Never, ` + oneContainer + `}}`
	oneGibibyte  = `accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}`
)

// named is an object with these top-level fields.
func named(name, fields string) string {
	return fmt.Sprintf(`{metadata: {name: %q}, %s}`, name, fields)
}

func bare(name string) string { return fmt.Sprintf(`{metadata: {name: %q}}`, name) }

func withSpec(name, spec string) string { return named(name, "spec: {"+spec+"}") }

// sharedDefinitions are installed on every server before any case.
var sharedDefinitions = []string{widgetDefinition, gadgetDefinition}

const widgetDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.squall.test}
spec:
  group: squall.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd], categories: [toys]}
  versions:
  - name: v1
    served: true
    storage: true
    selectableFields: [{jsonPath: .spec.colour}]
    additionalPrinterColumns:
    - {name: Size, type: integer, jsonPath: .spec.size}
    - {name: Phase, type: string, jsonPath: .status.phase, priority: 1}
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!has(self.limit) || self.size <= self.limit", message: size is over the limit}
            properties:
              size: {type: integer, minimum: 0, default: 1}
              limit: {type: integer}
              colour: {type: string, enum: [red, green]}
              code: {type: string, pattern: "^[a-z]+$", maxLength: 5}
              note: {type: string, nullable: true}
              ratio: {type: number}
              since: {type: string, format: date-time}
              port: {x-kubernetes-int-or-string: true}
              fixed: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              args: {type: array, items: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, count: {type: integer, default: 2}}
          status:
            type: object
            properties: {phase: {type: string, enum: [Up, Down]}, size: {type: integer}, selector: {type: string}}
  - name: v1beta1
    served: true
    storage: false
    deprecated: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}, old: {type: string}}}
  - name: v1alpha1
    served: false
    storage: false
    schema: {openAPIV3Schema: {type: object}}
`

// Gadgets have no namespace, no schema to speak of and no subresources.
const gadgetDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.squall.test}
spec:
  group: squall.test
  scope: Cluster
  names: {kind: Gadget, plural: gadgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// define creates a definition and waits until its objects are served.
func (s *session) define(definition string) {
	created := s.given("customresourcedefinitions", definition)
	path := fmt.Sprintf("/apis/%s/%s/%s", created.text("spec.group"), created.text("spec.versions.0.name"), created.text("spec.names.plural"))
	s.eventually(path, func() bool {
		states, _ := s.peek("customresourcedefinitions/" + created.text("metadata.name")).value("status.conditions.*.status").([]any)
		return len(states) > 1 && !slices.Contains(states, "False") && s.peek(path).code == http.StatusOK
	})
}
