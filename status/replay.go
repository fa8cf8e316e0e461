package status

import "time"

// Replay is the progress of one replay of dead letters.
type Replay struct {
	// Total is how many offsets of the dead-letter topic were unfinished at the
	// start, and Read is how many of them the replay has passed.
	Total int64 `json:"total"`
	Read  int64 `json:"read"`
	// Matched counts the listener's letters that the filters let through. Except in
	// a dry run, each is then Replayed, or has Failed and is in the topic again.
	Matched  int64 `json:"matched"`
	Replayed int64 `json:"replayed"`
	Failed   int64 `json:"failed"`
	// Left counts the group's other letters, which stay for a later replay.
	Left int64 `json:"left"`
	// Foreign counts records that are not dead letters of this group.
	Foreign int64 `json:"foreign"`
	// Waiting says what is unavailable, while the replay waits for it.
	Waiting string `json:"waiting,omitempty"`
	// Letter is the one that has just failed again or, in a dry run, matched.
	Letter *Letter `json:"letter,omitempty"`
}

// Letter describes a dead letter.
type Letter struct {
	// Record is the original's TOPIC/PARTITION@OFFSET.
	Record string `json:"record"`
	// Time is when it was dead-lettered.
	Time  time.Time `json:"time"`
	Error string    `json:"error"`
}
