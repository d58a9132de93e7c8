package properties

// Builtin returns the built-in invariants, the most telling first.
func Builtin() []Invariant {
	return []Invariant{}
}
