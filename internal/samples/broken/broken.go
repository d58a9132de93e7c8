// Package broken names the images that never work. The trouble is in the spec that
// names one, so unlike a fault it never heals.
package broken

// The reserved registries, as the start of an image's name.
const (
	Unpullable = "unpullable.squall.invalid/"
	Crashing   = "crashing.squall.invalid/"
)
