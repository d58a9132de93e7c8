// Package conf reads Spark configuration.
package conf

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/operator/api"
)

// Variables through which a driver configures an executor pod.
const (
	EnvDriverAddress = "SPARK_DRIVER_URL"
	EnvDriverUID     = "SPARK_DRIVER_UID"
	EnvAppID         = "SPARK_APPLICATION_ID"
	EnvExecutorID    = "SPARK_EXECUTOR_ID"
)

// Conf hands out typed values and collects what is wrong with them, so that
// its user checks Err once.
type Conf struct {
	values map[string]string
	errs   []error
}

// Parse reads a JSON map of strings. Empty text is an empty map.
func Parse(text string) (*Conf, error) {
	c := &Conf{}
	if text == "" {
		return c, nil
	}
	if err := json.Unmarshal([]byte(text), &c.values); err != nil {
		return nil, fmt.Errorf("%s is not a JSON map of strings: %w", api.EnvSparkConf, err)
	}
	return c, nil
}

// Err names every bad value that was read.
func (c *Conf) Err() error { return errors.Join(c.errs...) }

// Reject records that key's value is not what is wanted.
func (c *Conf) Reject(key, want string) {
	c.errs = append(c.errs, fmt.Errorf("%s is %q, want %s", key, c.values[key], want))
}

// String returns key's value, or fallback if it has none.
func (c *Conf) String(key, fallback string) string {
	if value := strings.TrimSpace(c.values[key]); value != "" {
		return value
	}
	return fallback
}

// Prefixed returns the entries under prefix, without it.
func (c *Conf) Prefixed(prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range c.values {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

// Bool reads true or false.
func (c *Conf) Bool(key string, fallback bool) bool {
	switch strings.ToLower(c.String(key, "")) {
	case "":
	case "true":
		return true
	case "false":
		return false
	default:
		c.Reject(key, "true or false")
	}
	return fallback
}

// Int reads a 32-bit whole number of at least lowest.
func (c *Conf) Int(key string, fallback, lowest int) int {
	text := c.String(key, "")
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < lowest {
		c.Reject(key, fmt.Sprintf("a whole number from %d to %d", lowest, math.MaxInt32))
		return fallback
	}
	return int(n)
}

// Duration reads a time such as 500ms, 30s, 10min or 1h. A bare number counts
// in units of bare, which differs from key to key.
func (c *Conf) Duration(key string, fallback, bare time.Duration) time.Duration {
	return time.Duration(c.scaled(key, int64(fallback), "a time such as 30s or 5min", func(unit string) int64 {
		return int64(map[string]time.Duration{
			"": bare, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second,
			"m": time.Minute, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
		}[unit])
	}))
}

// Bytes reads a size such as 512, 64k or 2MB, in powers of 1024.
func (c *Conf) Bytes(key string, fallback int64) int64 {
	return c.scaled(key, fallback, "a size such as 64k or 2m", func(unit string) int64 {
		return map[string]int64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}[strings.TrimSuffix(unit, "b")]
	})
}

func (c *Conf) scaled(key string, fallback int64, want string, scaleOf func(unit string) int64) int64 {
	text := strings.ToLower(c.String(key, ""))
	if text == "" {
		return fallback
	}
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	scale := scaleOf(unit)
	if err != nil || scale == 0 || n > math.MaxInt64/scale {
		c.Reject(key, want)
		return fallback
	}
	return n * scale
}
