// Package field tests JobSet and prometheus-operator's Alertmanager controller, both unmodified
// dependencies, with Squall's default faults and invariants. docs/examples.md describes the findings.
package field
