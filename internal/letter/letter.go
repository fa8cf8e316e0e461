// Package letter owns the headers of a dead letter. They are stored in users'
// topics, so every later version must read what this one writes.
//
// It imports nothing from Hark.
package letter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxErrorBytes caps hark.error, so that it seldom makes a record too large for its topic.
const maxErrorBytes = 1024

// names lists the headers in the order in which they follow the record's own.
var names = []string{"hark.topic", "hark.partition", "hark.offset", "hark.timestamp", "hark.group", "hark.attempts", "hark.error"}

// Stamp says where a dead letter came from, and why.
type Stamp struct {
	Topic     string
	Partition int32
	Offset    int64
	Timestamp time.Time // written as milliseconds since 1970
	Group     string
	Attempts  int
	Error     string
}

// Append returns a record's headers followed by the stamp's, which are all text.
func (s Stamp) Append(own []kgo.RecordHeader) []kgo.RecordHeader {
	cause := strings.ToValidUTF8(s.Error[:min(len(s.Error), maxErrorBytes)], "")
	headers := slices.Clip(own)
	for i, value := range []any{s.Topic, s.Partition, s.Offset, s.Timestamp.UnixMilli(), s.Group, s.Attempts, cause} {
		headers = append(headers, kgo.RecordHeader{Key: names[i], Value: fmt.Append([]byte{}, value)})
	}
	return headers
}

// Read splits a dead letter's headers into the record's own and the stamp. A record
// that has been dead-lettered twice keeps the earlier stamp among its own.
func Read(headers []kgo.RecordHeader) (own []kgo.RecordHeader, s Stamp, err error) {
	own = slices.Clone(headers)
	values := make([]string, len(names))
	for i, name := range names {
		at := lastIndex(own, name)
		if at < 0 {
			return nil, s, fmt.Errorf("it is not a dead letter of Hark's: it has no header %s", name)
		}
		values[i] = string(own[at].Value)
		own = slices.Delete(own, at, at+1)
	}
	number := func(i, bits int) int64 {
		n, invalid := strconv.ParseInt(values[i], 10, bits)
		if invalid != nil {
			err = errors.Join(err, fmt.Errorf("its header %s is not a number", names[i]))
		}
		return n
	}
	s = Stamp{
		Topic: values[0], Partition: int32(number(1, 32)), Offset: number(2, 64), Timestamp: time.UnixMilli(number(3, 64)),
		Group: values[4], Attempts: int(number(5, 32)), Error: values[6],
	}
	return own, s, err
}

func lastIndex(headers []kgo.RecordHeader, name string) int {
	for i, header := range slices.Backward(headers) {
		if header.Key == name {
			return i
		}
	}
	return -1
}
