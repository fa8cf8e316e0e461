package format

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/hark/hark/internal/tape"
)

// line is what [Record.Parse] accepts. Its bytes are JSON text. It is read through a
// tape, because encoding/json would take several times as long as all the rest of a send.
type line struct {
	Topic                      string
	Partition                  int32
	Offset                     int64
	Timestamp                  *int64
	Key, Value                 []byte
	KeyEncoding, ValueEncoding string
	Headers                    []lineHeader
	Attempt                    int
	Replayed                   bool
}

type lineHeader struct {
	Name, Value                 []byte
	NameEncoding, ValueEncoding string
}

func (l *line) read(jsonText []byte) error {
	t := borrowTape()
	defer returnTape(t)
	l.Partition = -1
	err := readMembers(t, jsonText, func(m tape.Part) (err error) {
		switch string(m.Name) {
		case "topic":
			return readString(t, m.JSON, &l.Topic)
		case "partition":
			if m.JSON[0] == '-' {
				return errors.New("it is negative; leave it out to choose by key")
			}
			return readWhole(m.JSON, &l.Partition)
		case "offset":
			return readWhole(m.JSON, &l.Offset)
		case "timestamp":
			if !isNull(m.JSON) {
				l.Timestamp = new(int64)
			}
			return readWhole(m.JSON, l.Timestamp)
		case "key":
			l.Key = m.JSON
		case "value":
			l.Value = m.JSON
		case "keyEncoding":
			return readString(t, m.JSON, &l.KeyEncoding)
		case "valueEncoding":
			return readString(t, m.JSON, &l.ValueEncoding)
		case "headers":
			l.Headers, err = readHeaders(t, m.JSON)
		case "schema":
		case "attempt":
			return readWhole(m.JSON, &l.Attempt)
		case "replayed":
			l.Replayed = string(m.JSON) == "true"
		default:
			// Most likely a bare value, given where a whole record belongs.
			return errors.New("a record has no such field")
		}
		return err
	})
	if err == nil && l.Value == nil {
		return errors.New(`it has no "value" (a tombstone's is null)`)
	}
	return err
}

func readHeaders(t *tape.Tape, jsonText []byte) ([]lineHeader, error) {
	if isNull(jsonText) {
		return nil, nil
	}
	items, err := t.AppendParts(nil, jsonText, tape.Array)
	headers := make([]lineHeader, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		h := &headers[i]
		err = readMembers(t, items[i].JSON, func(m tape.Part) error {
			switch string(m.Name) {
			case "name":
				h.Name = m.JSON
			case "value":
				h.Value = m.JSON
			case "nameEncoding":
				return readString(t, m.JSON, &h.NameEncoding)
			case "valueEncoding":
				return readString(t, m.JSON, &h.ValueEncoding)
			default:
				return errors.New("a header has no such field")
			}
			return nil
		})
	}
	return headers, err
}

func readMembers(t *tape.Tape, jsonText []byte, read func(tape.Part) error) error {
	members, err := t.AppendParts(make([]tape.Part, 0, 12), jsonText, tape.Object)
	for _, m := range members {
		if err := read(m); err != nil {
			return fmt.Errorf("%.40q: %w", m.Name, err)
		}
	}
	return err
}

// readString, like readWhole, leaves the default in place of a null.
func readString(t *tape.Tape, jsonText []byte, into *string) error {
	if isNull(jsonText) {
		return nil
	}
	text, ok := unquote(t, jsonText)
	if *into = string(text); !ok {
		return errors.New("it is not a string")
	}
	return nil
}

func readWhole[N int | int32 | int64](jsonText []byte, into *N) error {
	if isNull(jsonText) {
		return nil
	}
	n, err := strconv.ParseInt(string(jsonText), 10, 64)
	if *into = N(n); err != nil || int64(*into) != n {
		return errors.New("it is not a whole number, or is out of range")
	}
	return nil
}
