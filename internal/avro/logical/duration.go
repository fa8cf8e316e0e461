package logical

import (
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"
)

// A Duration is three separate amounts, since neither a month nor a day has a
// fixed length.
type Duration struct {
	Months, Days, Milliseconds uint32
}

// ReadDuration reads a duration's 12 bytes.
func ReadDuration(b []byte) Duration {
	le := binary.LittleEndian
	return Duration{le.Uint32(b), le.Uint32(b[4:]), le.Uint32(b[8:])}
}

// durationBytes is the reverse of [ReadDuration].
func durationBytes(d Duration) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, d.Months), d.Days), d.Milliseconds)
}

// String returns d in ISO 8601, such as "P1M2DT3.500S".
func (d Duration) String() string { return string(d.append(nil)) }

func (d Duration) append(dst []byte) []byte {
	dst = strconv.AppendUint(append(dst, 'P'), uint64(d.Months), 10)
	dst = strconv.AppendUint(append(dst, 'M'), uint64(d.Days), 10)
	dst = strconv.AppendUint(append(dst, "DT"...), uint64(d.Milliseconds/1000), 10)
	return append(appendThousandths(append(dst, '.'), d.Milliseconds%1000), 'S')
}

var durationText = regexp.MustCompile(
	`^P(?:(\d{1,10})Y)?(?:(\d{1,10})M)?(?:(\d{1,10})W)?(?:(\d{1,10})D)?` +
		`(?:T(?:(\d{1,10})H)?(?:(\d{1,10})M)?(?:(\d{1,10})(?:\.(\d{1,3}))?S)?)?$`)

// ParseDuration reads an ISO 8601 duration.
func ParseDuration(text string) (Duration, error) {
	parts := durationText.FindStringSubmatch(text)
	if parts == nil || text == "P" || text == "PT" {
		return Duration{}, errors.New("a duration must be written like P1M2DT3.500S")
	}
	parts[8] = (parts[8] + "000")[:3]
	var n [9]uint64
	for i := 1; i < len(n); i++ {
		n[i], _ = strconv.ParseUint(parts[i], 10, 64)
	}
	months, days, millis := 12*n[1]+n[2], 7*n[3]+n[4], ((n[5]*60+n[6])*60+n[7])*1000+n[8]
	if max(months, days, millis) > math.MaxUint32 {
		return Duration{}, errRange
	}
	return Duration{uint32(months), uint32(days), uint32(millis)}, nil
}
