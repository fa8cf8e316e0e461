// Package control owns what the two ends of the control API share: its messages,
// the files that hand a generated token to the same user's commands, and a client.
//
// It imports status.
package control

import (
	"encoding/json"
	"time"

	"github.com/hark/hark/status"
)

// Status answers GET /api/status.
type Status struct {
	status.Runtime
	Host string `json:"host"`
	// Now is the process's clock, against which its other times are to be read.
	Now time.Time `json:"now"`
	// Dev says that POST /api/produce is there.
	Dev bool `json:"dev,omitempty"`
}

// Target is the request of pause, resume and retry.
type Target struct {
	Listener string `json:"listener"`
}

// Retried answers retry.
type Retried struct {
	Records int `json:"records"`
}

// Skip is the request of skip.
type Skip struct {
	Listener string `json:"listener"`
	// Record is TOPIC/PARTITION@OFFSET.
	Record  string `json:"record"`
	Discard bool   `json:"discard,omitempty"`
}

// Skipped answers skip.
type Skipped struct {
	// DeadLetter is the topic that the record goes to, if any.
	DeadLetter string `json:"deadLetter,omitempty"`
}

// Replay is the request of replay, which is answered by a [ReplayEvent] on each line.
type Replay struct {
	Listener string    `json:"listener"`
	From     time.Time `json:"from,omitzero"`
	Until    time.Time `json:"until,omitzero"`
	Error    string    `json:"error,omitempty"`
	Rate     float64   `json:"rate,omitempty"`
	DryRun   bool      `json:"dryRun,omitempty"`
}

// A ReplayEvent reports progress. The last is Done or has an Error.
type ReplayEvent struct {
	status.Replay
	Done  bool   `json:"done,omitempty"`
	Error string `json:"error,omitempty"`
}

// Start is the request of start.
type Start struct {
	Topic         string        `json:"topic"`
	Handler       string        `json:"handler"`
	TimeoutMs     int32         `json:"timeoutMs,omitempty"`
	Configuration Configuration `json:"configuration,omitempty"`
}

// Stop is the request of stop.
type Stop struct {
	Topic         string        `json:"topic"`
	Configuration Configuration `json:"configuration,omitempty"`
}

// Stopped answers stop. Stopping what is not running is no error, and names none.
type Stopped struct {
	Listeners []string `json:"listeners"`
}

// Send is the request of send. A null value is a tombstone.
type Send struct {
	Topic         string        `json:"topic"`
	Key           *string       `json:"key"`
	Value         *string       `json:"value"`
	Configuration Configuration `json:"configuration,omitempty"`
}

// CloseProducer is the request of close-producer.
type CloseProducer struct {
	Configuration Configuration `json:"configuration,omitempty"`
}

// Produce is the request of produce. Key and Value are text as a person typed it.
type Produce struct {
	Topic string `json:"topic"`
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Configuration is client properties as JSON text. A request may give the object
// itself, or a string that holds it.
type Configuration string

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Configuration) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(c))
	}
	*c = Configuration(data)
	return nil
}

// Refusal is the body of every answer that is not a success.
type Refusal struct {
	Error string `json:"error"`
}
