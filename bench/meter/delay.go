package meter

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Stamp writes the time into a value of at least 12 bytes, without changing its weight.
func Stamp(value []byte) {
	binary.LittleEndian.PutUint64(value[4:], uint64(time.Now().UnixNano()))
}

// Delays returns a function to call with each stamped value, before it is
// counted. At the last it prints the 99th percentile of their ages, in
// milliseconds. The first fifth is the warm-up.
func (p *Pass) Delays() func(value []byte) {
	var mu sync.Mutex
	ages := make([]time.Duration, 0, p.records)
	return func(value []byte) {
		age := time.Since(time.Unix(0, int64(binary.LittleEndian.Uint64(value[4:]))))
		mu.Lock()
		defer mu.Unlock()
		if ages = append(ages, age); len(ages) == p.records {
			warm := slices.Sorted(slices.Values(ages[len(ages)/5:]))
			fmt.Println("figure p99", warm[len(warm)*99/100].Seconds()*1000)
		}
	}
}
