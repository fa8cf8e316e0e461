package hark

import (
	"time"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/schedule"
)

// Order says which records must not run at the same time or overtake each other.
type Order uint8

const (
	// ByPartition runs a partition's records one after another.
	ByPartition = Order(schedule.ByPartition)
	// ByKey runs records of one key one after another. Records without a key
	// are unordered.
	ByKey = Order(schedule.ByKey)
	// Unordered runs any record at any time.
	Unordered = Order(schedule.Unordered)
)

// A Listener gives the records of some topics to a handler. Topics or Pattern,
// Group and Handler are required. The zero value of any other field means its default.
type Listener struct {
	// Name identifies the listener in logs, status and [Runtime.Stop]. The
	// default is the group and the topics: "billing/orders".
	Name   string
	Topics []string
	// Pattern is a regular expression over whole topic names. It never matches
	// the dead-letter topic of a listener that this runtime has started.
	Pattern string
	// Group is the consumer group. The default is the property group.id.
	Group   string
	Handler Handler
	// Disabled keeps the listener in status but never connects.
	Disabled bool

	Order Order
	// Concurrency is the most calls at once. The default is 64.
	Concurrency int
	// Timeout bounds one call. The default is max.poll.interval.ms, else 5 minutes.
	Timeout time.Duration
	// Rate is the most records a second. The default is no limit.
	Rate float64

	// RetryDelay doubles, with jitter, up to RetryMaxDelay. The defaults are
	// 1 second and 1 minute.
	RetryDelay, RetryMaxDelay time.Duration
	// RetryAttempts is the number of calls before a record is dead-lettered.
	// The default is 5. It needs DeadLetter.
	RetryAttempts int
	// DeadLetter is the topic for records that keep failing. Without one, such
	// a record is retried for ever and holds its key or partition.
	DeadLetter string
	// DeadLetterLimit is the most dead letters with no success between them.
	// The default is 50. A negative number turns the limit off.
	DeadLetterLimit int

	// BatchSize and BatchWait shape a batch handler's batches: a short one
	// waits that long for more records. The defaults are 500 and 10 ms.
	BatchSize int
	BatchWait time.Duration

	// Kafka overrides the runtime's client properties for this listener.
	Kafka config.Properties
}
