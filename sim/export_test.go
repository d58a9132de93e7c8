package sim

// SetPatience shortens the watchdog's wait, in real seconds.
func SetPatience(seconds int) (restore func()) {
	old := patience
	patience = seconds
	return func() { patience = old }
}
