package conformance

import (
	"regexp"
	"slices"

	"k8s.io/component-base/version"
)

// recordedRelease is the Kubernetes that gave the recorded answers.
const recordedRelease = "1.34"

// libraryDifferences are the answers that come from the Kubernetes libraries, and so follow
// their release and not the recording's. Each pattern is for a case's name, a space and a line of its report.
var libraryDifferences = []*regexp.Regexp{
	// A pod template's hash covers every field of the Go type. It names ReplicaSets, and so orders them.
	regexp.MustCompile(`^deployment-\S+ #\d+ (replicasets: |deployments/a: body\.status\.conditions\.\d\.message: )`),
	// Validation was reworded.
	regexp.MustCompile(`^(cel-rules|cel-transition-rules|label-rules|annotation-rules) .*: body\.(details\.causes\.\d\.)?message: `),
	regexp.MustCompile(`^owner-reference-rules #1 .*: body\.(details\.causes\.0\.\w+|message): `),
	// The library itself checks standard conditions.
	regexp.MustCompile(`^disruption-budget-status #\d+ status\.(: body\.)?conditions\b`),
	// The Go types changed how they print an empty field.
	regexp.MustCompile(`^store-csinodes .*: body\.status: real absent, Squall \{\}$`),
	regexp.MustCompile(`^store-resourceslices .*: body\.spec\.devices: real null, Squall absent$`),
}

// withoutLibraryDifferences excuses nothing on the libraries of the recorded release.
func withoutLibraryDifferences(name string, lines []string) []string {
	if version.DefaultKubeBinaryVersion == recordedRelease {
		return lines
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		return slices.ContainsFunc(libraryDifferences, func(r *regexp.Regexp) bool { return r.MatchString(name + " " + line) })
	})
}
