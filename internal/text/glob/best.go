package glob

// Best returns the key of m that matches name: name itself, or else the longest pattern.
func Best[V any](m map[string]V, name string) (key string, found bool) {
	if _, found = m[name]; found {
		return name, true
	}
	for pattern := range m {
		better := !found || len(pattern) > len(key) || len(pattern) == len(key) && pattern < key
		if better && Match(pattern, name) {
			key, found = pattern, true
		}
	}
	return key, found
}
