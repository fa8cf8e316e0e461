package letter

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
)

func headers(pairs ...string) (headers []kgo.RecordHeader) {
	for i := 0; i < len(pairs); i += 2 {
		headers = append(headers, kgo.RecordHeader{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return headers
}

// These headers are stored in users' topics. Add to them, and never change one.
var (
	own    = headers("trace", "\x00\xff", "hark.topic", "from an earlier failure")
	stored = headers("trace", "\x00\xff", "hark.topic", "from an earlier failure",
		"hark.topic", "orders", "hark.partition", "3", "hark.offset", "9007199254740993", "hark.timestamp", "1700000000123",
		"hark.group", "billing", "hark.attempts", "5", "hark.error", "no such customer: Åse")
	stamp = Stamp{"orders", 3, 9007199254740993, time.UnixMilli(1700000000123), "billing", 5, "no such customer: Åse"}
)

func TestStoredHeadersAreWrittenAndRead(t *testing.T) {
	if got := stamp.Append(own); !reflect.DeepEqual(got, stored) {
		t.Errorf("wrote %q, want %q", got, stored)
	}
	if gotOwn, got, err := Read(stored); err != nil || got != stamp || !reflect.DeepEqual(gotOwn, own) {
		t.Errorf("read %q, %v, %v", gotOwn, got, err)
	}
}

func TestALongErrorIsCutAtACharacter(t *testing.T) {
	_, got, err := Read(Stamp{Error: strings.Repeat("€", 1000)}.Append(nil))
	if err != nil || len(got.Error) != 1023 || !utf8.ValidString(got.Error) {
		t.Errorf("the error has %d bytes (%v), want 1023 of whole characters", len(got.Error), err)
	}
}

func TestOtherRecordsAreNotDeadLetters(t *testing.T) {
	for cause, given := range map[string][]kgo.RecordHeader{
		"no header hark.partition":    own,
		"hark.offset is not a number": append(stamp.Append(nil), headers("hark.offset", "x")...),
	} {
		if _, _, err := Read(given); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
