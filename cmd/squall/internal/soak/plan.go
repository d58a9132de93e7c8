// Package soak supervises a long search: it hands seeds to worker processes, replaces
// those that die, groups and shrinks what they find, and keeps it all in a folder from
// which a killed soak goes on.
package soak

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Plan is what a soak searches. A soak goes on from an earlier one only if their plans are equal.
type Plan struct {
	// Target and Defects choose a built-in operator. With no target, it is Packages.
	Target   string   `json:"target,omitempty"`
	Defects  []string `json:"defects,omitempty"`
	Packages []string `json:"packages,omitempty"`
	// Seed is that of the draws that follow the search's plan, or nil for one chosen at random.
	Seed     *uint64 `json:"seed,omitempty"`
	Shard    Shard   `json:"shard"`
	FailFast bool    `json:"failFast,omitempty"`
	Isolate  bool    `json:"isolate,omitempty"`
}

// Subject names what is searched.
func (p Plan) Subject() string {
	if p.Target == "" {
		return strings.Join(p.Packages, " ")
	}
	return strings.Join(append([]string{p.Target}, p.Defects...), "+")
}

// Limits end a soak at whichever comes first. Zero is no limit.
type Limits struct {
	Runs int           `json:"runs,omitempty"`
	For  time.Duration `json:"for,omitempty"`
}

// Shard is one of Count parts of all seeds, from 0.
type Shard struct {
	Index uint64 `json:"index"`
	Count uint64 `json:"count"`
}

// shardBlock is how many seeds in a row go to one shard. As many random draws share
// a workload and its references, so they stay together.
const shardBlock = 10

// shardBits bounds the number of shards.
const shardBits = 20

const indexEnv = "JOB_COMPLETION_INDEX"

// ParseShard reads I/N. With "auto" or nothing for I, it is the index of a Kubernetes Indexed Job.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	var s Shard
	var err error
	if s.Count, err = strconv.ParseUint(count, 10, shardBits); err != nil || s.Count == 0 {
		return s, fmt.Errorf("--shard %s: write I/N, such as 0/8, or auto/8 to read I from %s", text, indexEnv)
	}
	source := "I"
	if index == "" || index == "auto" {
		if source, index = indexEnv, os.Getenv(indexEnv); index == "" {
			return s, fmt.Errorf("--shard %s reads %s, which is not set; give the index, as in 0/%d", text, indexEnv, s.Count)
		}
	}
	if s.Index, err = strconv.ParseUint(index, 10, 64); err != nil || s.Index >= s.Count {
		return s, fmt.Errorf("--shard %s: %s is %q, but must be from 0 to %d", text, source, index, s.Count-1)
	}
	return s, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// seed returns the shard's nth seed from first on. Which shard has a seed does not
// depend on first, so shards are disjoint even if each chose its own.
func (s Shard) seed(first uint64, n int) uint64 {
	block, offset := first/shardBlock, first%shardBlock
	if ahead := (s.Index + s.Count - block%s.Count) % s.Count; ahead > 0 {
		block, offset = block+ahead, 0
	}
	offset += uint64(n)
	return (block+offset/shardBlock*s.Count)*shardBlock + offset%shardBlock
}
