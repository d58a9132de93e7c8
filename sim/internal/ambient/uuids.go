package ambient

import (
	cryptorand "crypto/rand"
	"math/rand/v2"
	"sync"

	"github.com/google/uuid"
)

// uuidSource is installed once and stays. The uuid package reads its source with no lock, so
// replacing it would race with a goroutine that a hung run left behind.
type uuidSource struct {
	install sync.Once
	mu      sync.Mutex
	seeded  *rand.Rand // nil between runs
}

var uuids uuidSource

func seedUUIDs(seed uint64) (undo func()) {
	uuids.install.Do(func() { uuid.SetRand(&uuids) })
	uuids.use(rand.New(rand.NewPCG(seed, 0x75756964)))
	return func() { uuids.use(nil) }
}

func (s *uuidSource) use(seeded *rand.Rand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seeded = seeded
}

func (s *uuidSource) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seeded == nil {
		return cryptorand.Read(p)
	}
	for i := range p {
		p[i] = byte(s.seeded.Uint32())
	}
	return len(p), nil
}
