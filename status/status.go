// Package status holds the reports that a running Hark gives of itself. They are
// plain data, marshal to JSON, and hold no more of a record's contents than a
// handler has put in its error.
//
// It imports nothing from Hark.
package status

import "time"

// Runtime is a snapshot of every listener in one runtime.
type Runtime struct {
	// Ready says that the gate is open and every enabled listener has joined
	// its group at least once.
	Ready bool `json:"ready"`
	// BufferedBytes is how much of MemoryLimit records take up now.
	BufferedBytes int64      `json:"bufferedBytes"`
	MemoryLimit   int64      `json:"memoryLimit"`
	Listeners     []Listener `json:"listeners"`
	Members       []Member   `json:"members"`
}

// Member counts what one group member has done since it started. Listeners with
// equal properties and group share one.
type Member struct {
	Group    string `json:"group"`
	ClientID string `json:"clientId"`
	// Listeners names those that it serves.
	Listeners []string `json:"listeners"`
	// Fetches and Commits count requests that were answered, and the time that they took.
	Fetches    int64         `json:"fetches"`
	FetchTime  time.Duration `json:"fetchTimeNs"`
	Commits    int64         `json:"commits"`
	CommitTime time.Duration `json:"commitTimeNs"`
	Rebalances int64         `json:"rebalances"`
	// LastPoll is when it last looked for records, or for room for them.
	LastPoll      time.Time `json:"lastPoll,omitzero"`
	LastHeartbeat time.Time `json:"lastHeartbeat,omitzero"`
	// Consumed is what it has fetched, by topic.
	Consumed map[string]Volume `json:"consumed"`
}

// Volume is an amount of records, and their size once decompressed.
type Volume struct {
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes"`
}

// State is where a listener is in its life.
type State string

// The states of a listener.
const (
	Disabled State = "disabled"
	Gated    State = "gated" // waiting for the application to open the readiness gate
	Joining  State = "joining"
	Running  State = "running"
	Paused   State = "paused"
	Stopping State = "stopping"
)

// Listener is a snapshot of one listener.
type Listener struct {
	Name       string   `json:"name"`
	Group      string   `json:"group"`
	Topics     []string `json:"topics,omitempty"`
	Pattern    string   `json:"pattern,omitempty"`
	DeadLetter string   `json:"deadLetter,omitempty"`
	State      State    `json:"state"`
	// Joined says that the listener has been a member of its group at least once.
	Joined bool `json:"joined"`
	// Problem says what the whole listener is waiting for, if anything: a
	// broker, a topic, or a success that lifts the dead-letter limit.
	Problem string `json:"problem,omitempty"`
	// Calls is the number of handler calls in progress.
	Calls      int         `json:"calls"`
	Totals     Totals      `json:"totals"`
	Partitions []Partition `json:"partitions"`
}

// Totals counts what a listener has done since it started.
type Totals struct {
	Handled      int64 `json:"handled"`
	DeadLettered int64 `json:"deadLettered"`
	Skipped      int64 `json:"skipped"`
	// Failures counts failed attempts; Outages counts calls that found
	// something unavailable.
	Failures int64 `json:"failures"`
	Outages  int64 `json:"outages"`
	// Retries counts the times that a held record was let run again.
	Retries int64 `json:"retries"`
	// MissedOffsets counts offsets that left the log before they were read.
	MissedOffsets int64 `json:"missedOffsets"`
	// HandlerTime is the time spent in calls that have returned.
	HandlerTime time.Duration `json:"handlerTimeNs"`
	// Calls counts those calls by how long they took: up to each of [CallBounds], and
	// then longer. Calls that follow each other within a few milliseconds are
	// timed together, and each counts with their mean.
	Calls [len(CallBounds) + 1]int64 `json:"calls"`
}

// CallBounds are the upper bounds by which [Totals] counts calls.
var CallBounds = [...]time.Duration{
	100 * time.Microsecond, time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 10 * time.Second, time.Minute,
}

// Partition is a snapshot of one assigned partition. An offset that is not
// known yet is -1.
type Partition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Position is the first unfinished offset: the next commit.
	Position int64 `json:"position"`
	// Committed is the last position that the broker acknowledged.
	Committed int64 `json:"committed"`
	// LogStart and End bound the log. End is the last stable offset.
	LogStart int64 `json:"logStart"`
	End      int64 `json:"end"`
	// Lag is End less Position, or -1 while either is unknown.
	Lag int64 `json:"lag"`
	// Oldest is the timestamp of the first unfinished record, if it is buffered.
	Oldest        time.Time `json:"oldest,omitzero"`
	BufferedBytes int64     `json:"bufferedBytes"`
	// Waiting says why the partition starts or fetches no more records, if so.
	Waiting string `json:"waiting,omitempty"`
	// HeldCount is the number of held records. Held lists the first of them.
	HeldCount int    `json:"heldCount"`
	Held      []Held `json:"held,omitempty"`
}

// Held is a record that has failed and holds its key or its partition.
type Held struct {
	Offset   int64 `json:"offset"`
	Attempts int   `json:"attempts"`
	// Error and Stack are cut at 8 KiB.
	Error string    `json:"error"`
	Stack string    `json:"stack,omitempty"`
	Since time.Time `json:"since"`
	// RetryAt is zero while it waits for a slot, or its call or dead letter is in progress.
	RetryAt time.Time `json:"retryAt,omitzero"`
}

// Range says how far a reader has come in one partition.
type Range struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Position is the first offset that the caller has not come back from. It runs
	// from From to Until, which is [math.MaxInt64] if the reader has no end.
	From     int64 `json:"from"`
	Position int64 `json:"position"`
	Until    int64 `json:"until"`
	// Shortened says that retention may have removed records that were asked for.
	Shortened bool `json:"shortened"`
}
