package member

import "errors"

var errUnanswered = errors.New("the broker left it out of its answer")

// An answerID names a partition in a response. Newer versions of a request name
// the topic by id, and older ones by name.
type answerID struct {
	topic string
	id    [16]byte
	index int32
}

func identify(topic string, id [16]byte, index int32) answerID {
	if topic != "" {
		return answerID{topic: topic, index: index}
	}
	return answerID{id: id, index: index}
}

func lookUp[T any](answers map[answerID]T, topic string, id [16]byte, index int32) (T, bool) {
	if answer, ok := answers[answerID{topic: topic, index: index}]; ok {
		return answer, true
	}
	answer, ok := answers[answerID{id: id, index: index}]
	return answer, ok
}
