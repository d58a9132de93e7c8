package conf

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestUnits(t *testing.T) {
	const bad = -1
	for text, want := range map[string]struct {
		duration time.Duration
		bytes    int64
	}{
		"7":           {7 * time.Second, 7},
		"2m":          {2 * time.Minute, 2 << 20},
		" 2MB ":       {bad, 2 << 20},
		"5b":          {bad, 5},
		"100ms":       {100 * time.Millisecond, bad},
		"10min":       {10 * time.Minute, bad},
		"1.5h":        {bad, bad},
		"-1":          {bad, bad},
		"s":           {bad, bad},
		"9999999999d": {bad, bad},
	} {
		times, sizes := &Conf{values: map[string]string{"key": text}}, &Conf{values: map[string]string{"key": text}}
		require.Equal(t, want.duration, times.Duration("key", bad, time.Second), text)
		require.Equal(t, want.duration == bad, times.Err() != nil, text)
		require.Equal(t, want.bytes, sizes.Bytes("key", bad), text)
		require.Equal(t, want.bytes == bad, sizes.Err() != nil, text)
	}
}
