package main

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"

	"github.com/hark/hark/bench/meter"
)

// A filler appends at least n bytes of a value.
type filler func(rng *rand.Rand, value []byte, n int) []byte

// opaque makes records of one size, for handlers that do not parse them. Each
// partition has keys of its own, as it would under a producer's partitioner.
func opaque(size, keysPerPartition int, fill filler) func(*rand.Rand, int) ([]byte, []byte, uint32) {
	return func(rng *rand.Rand, partition int) (key, value []byte, weight uint32) {
		key = strconv.AppendInt(make([]byte, 0, 16), int64(partition), 10)
		key = strconv.AppendInt(append(key, '-'), int64(1e6+rng.IntN(keysPerPartition)), 10)
		value = binary.LittleEndian.AppendUint32(make([]byte, 0, size+16), rng.Uint32())
		value = fill(rng, value, size-len(value))[:size]
		return key, value, meter.Weigh(key, value)
	}
}

// noise does not compress.
func noise(rng *rand.Rand, value []byte, n int) []byte {
	for ; n > 0; n -= 8 {
		value = binary.LittleEndian.AppendUint64(value, rng.Uint64())
	}
	return value
}

// fields compresses about as well as JSON does.
func fields(rng *rand.Rand, value []byte, n int) []byte {
	names := [...]string{`"customer":`, `"quantity":`, `"price":`, `"warehouse":`, `"status":`, `"created":`}
	for i, end := 0, len(value)+n; len(value) < end; i++ {
		value = append(strconv.AppendInt(append(value, names[i%len(names)]...), rng.Int64N(1000), 10), ',')
	}
	return value
}

// zeros compresses about 1,000 to 1, given large records.
func zeros(_ *rand.Rand, value []byte, n int) []byte { return append(value, make([]byte, n)...) }
