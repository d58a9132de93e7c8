// Package overlay builds the exact runtime from the user's own Go installation.
package overlay

import "context"

// UnsupportedError says why a Go installation cannot give the exact runtime.
type UnsupportedError struct {
	GoVersion string
	Reason    string
}

func (e *UnsupportedError) Error() string {
	return "no exact runtime for " + e.GoVersion + ": " + e.Reason
}

// Settings make the go command build on the exact runtime.
type Settings struct {
	GoVersion string // such as "go1.26.8"
	File      string // the value for the -overlay flag
}

// Env returns the NAME=value pairs to add to the environment.
func (s Settings) Env() []string { return nil }

// Prepare writes the overlay for the go command on PATH.
func Prepare(ctx context.Context) (Settings, error) {
	return Settings{}, &UnsupportedError{GoVersion: "this Go", Reason: "the overlay is not written yet"}
}
