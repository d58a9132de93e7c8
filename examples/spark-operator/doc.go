// Package sparkoperator tests Kubeflow's Spark operator, an unmodified dependency, through its
// own commands and manifests. docs/examples.md describes the findings.
package sparkoperator
