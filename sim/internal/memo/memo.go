// Package memo caches values that are costly to build and shared by all the
// servers of a process.
package memo

import "sync"

// limit bounds a cache in a process that meets ever new keys.
const limit = 512

// Cache is ready to use at its zero value, from several goroutines.
type Cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// Get returns the value of key, building it if need be. build must not use the
// same cache.
func (c *Cache[K, V]) Get(key K, build func() V) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.values[key]
	if !ok {
		if c.values == nil || len(c.values) >= limit {
			c.values = map[K]V{}
		}
		value = build()
		c.values[key] = value
	}
	return value
}
