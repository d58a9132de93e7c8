// Package seeded derives many random streams from one seed. With a stream for each
// use, one draw more or fewer in one place changes nothing elsewhere.
package seeded

import (
	"hash/fnv"
	"math/rand/v2"
)

// Streams are those of one seed. They are for one goroutine.
type Streams struct {
	seed    uint64
	streams map[string]*rand.Rand
}

// New returns the streams of a seed.
func New(seed uint64) *Streams { return &Streams{seed, map[string]*rand.Rand{}} }

// Of returns the stream with a name, such as "latency", "operator", "pods". It goes on
// from where it was last left.
func (s *Streams) Of(name ...string) *rand.Rand {
	key := make([]byte, 0, 128)
	for _, part := range name {
		key = append(append(key, part...), 0)
	}
	stream := s.streams[string(key)]
	if stream == nil {
		hash := fnv.New64a()
		hash.Write([]byte(string(key))) // a copy, so that key stays on the stack
		// The first draws of generators with similar states are alike, so one seeds another.
		mixer := rand.NewPCG(s.seed, hash.Sum64())
		stream = rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
		s.streams[string(key)] = stream
	}
	return stream
}
