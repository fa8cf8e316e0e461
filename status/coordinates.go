package status

import (
	"fmt"
	"strconv"
	"strings"
)

// Coordinates name one record.
type Coordinates struct {
	Topic     string
	Partition int32
	Offset    int64
}

// String returns "TOPIC/PARTITION@OFFSET".
func (c Coordinates) String() string { return fmt.Sprintf("%s/%d@%d", c.Topic, c.Partition, c.Offset) }

// ParseCoordinates reads what [Coordinates.String] writes.
func ParseCoordinates(text string) (Coordinates, error) {
	topic, numbers, _ := strings.Cut(text, "/")
	before, after, _ := strings.Cut(numbers, "@")
	partition, badPartition := strconv.ParseUint(before, 10, 31)
	offset, badOffset := strconv.ParseUint(after, 10, 63)
	if topic == "" || badPartition != nil || badOffset != nil {
		return Coordinates{}, fmt.Errorf("%q does not name a record; write TOPIC/PARTITION@OFFSET, such as orders/0@42", text)
	}
	return Coordinates{topic, int32(partition), int64(offset)}, nil
}
