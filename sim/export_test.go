package sim

// SetPatience shortens the watchdog's wait, in real seconds.
func SetPatience(seconds int) (restore func()) {
	old := patience
	patience = seconds
	return func() { patience = old }
}

// SetMaxObjects lowers the limit on live objects.
func SetMaxObjects(limit int) (restore func()) {
	old := maxObjects
	maxObjects = limit
	return func() { maxObjects = old }
}

// Looped reports a loop as the cluster would.
func Looped(w *World, text string) { host{w}.Looped(text) }
