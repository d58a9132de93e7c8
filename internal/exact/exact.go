// Package exact makes a testing/synctest bubble repeatable.
package exact

// Enabled reports whether this binary runs on the exact runtime.
func Enabled() bool { return false }

// Begin prepares the next bubble. Call it outside the bubble, and end after the bubble is over.
func Begin(seed uint64, onPanic func(value any, stack []byte) (handled bool)) (end func()) {
	return func() {}
}

// Collect collects garbage if the heap has grown a lot. Call it in the bubble while the world is idle.
func Collect() {}
