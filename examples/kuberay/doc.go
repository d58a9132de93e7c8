// Package kuberay tests KubeRay's RayCluster controller, an unmodified dependency, with
// Squall's default faults and invariants. docs/examples.md describes the findings.
package kuberay
