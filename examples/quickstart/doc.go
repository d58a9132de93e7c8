// Package quickstart is a small operator in kubebuilder's layout, and the ways to test it
// with Squall. Start with cmd/squall_test.go.
package quickstart
