// Package kueue tests how Kueue, an unmodified dependency, admits Jobs, with Squall's
// default faults and invariants. docs/examples.md describes the findings.
package kueue
