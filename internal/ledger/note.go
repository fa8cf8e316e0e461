package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

// MaxNoteBytes is the most commit metadata that a broker accepts by default.
const MaxNoteBytes = 4096

const (
	notePrefix = "hark1:"
	sealBytes  = 8
	// rangeBits is the room for ranges: what base64 leaves of the note, less
	// the seal and the longest header.
	rangeBits = ((MaxNoteBytes-len(notePrefix))*3/4 - sealBytes - 3*binary.MaxVarintLen32) * 8
	// plannedBits leaves a margin for gaps in the log, which are finished
	// without having been started.
	plannedBits = 24000
	// alwaysFits is the longest span that fits however it is cut up. The
	// costliest run is 2 offsets long and takes 3 bits.
	alwaysFits = plannedBits * 2 / 3
)

// fits reports whether any ranges within a span of offsets fit the note. A
// range is two runs, a run of n takes 2*log2(n)+1 bits, and as the logarithm is
// concave the worst case has runs of equal length.
func fits(ranges int, span int64) bool {
	runs := 2 * float64(ranges)
	return runs*(2*math.Log2(max(float64(span)/runs, 2))+1) <= plannedBits
}

// A Log names the one partition that a note is true for.
type Log struct {
	// TopicID differs between clusters, and between a topic and its successor of the same name.
	TopicID   string
	Partition int32
}

// A Note is a checkpoint as commit metadata holds it.
//
// Its text is "hark1:" and then, in unpadded URL-safe base64: FinishedEpoch as a
// varint; Partitions and the number of ranges as unsigned varints; for each range
// its distance from the last and its length, in Elias gamma code; and a seal.
//
// The seal is a hash of those bytes, the log and the committed offset. Mirroring
// tools copy metadata onto other offsets of other logs, where skipping by it
// would lose records.
type Note struct {
	Checkpoint
	// Partitions is how many partitions the topic had when the group first
	// started at its end, or 0. Any higher partition was added later.
	Partitions int32
}

// Text returns the note as commit metadata, which is empty if the offset says it
// all. Ranges that do not fit are left out: the cost is only repeats.
func (n Note) Text(log Log) string {
	if len(n.Finished) == 0 && n.Partitions == 0 {
		return ""
	}
	var (
		runs  gammaWriter
		count uint64
		at    = n.Offset
	)
	for _, r := range n.Finished {
		skip, length := uint64(r.From-at), uint64(r.To-r.From)
		if runs.bits+2*(bits.Len64(skip)+bits.Len64(length)-1) > rangeBits {
			break
		}
		runs.write(skip)
		runs.write(length)
		count, at = count+1, r.To
	}
	body := binary.AppendVarint(nil, int64(n.FinishedEpoch))
	body = binary.AppendUvarint(body, uint64(n.Partitions))
	body = binary.AppendUvarint(body, count)
	body = append(body, runs.bytes...)
	return notePrefix + base64.RawURLEncoding.EncodeToString(append(body, seal(body, log, n.Offset)...))
}

// ReadNote returns the note in a commit. If the metadata is foreign, damaged, or
// written for another log or offset, the result holds the plain offset.
func ReadNote(log Log, offset int64, epoch int32, metadata string) Note {
	plain := Note{Offset: offset, Epoch: epoch, FinishedEpoch: NoEpoch}
	text, ours := strings.CutPrefix(metadata, notePrefix)
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if !ours || err != nil || len(sealed) < sealBytes {
		return plain
	}
	body := sealed[:len(sealed)-sealBytes]
	if !bytes.Equal(sealed[len(body):], seal(body, log, offset)) {
		return plain
	}
	note := plain
	if !note.parse(bytes.NewBuffer(body)) {
		return plain
	}
	return note
}

func (n *Note) parse(body *bytes.Buffer) bool {
	epoch, _ := binary.ReadVarint(body)
	partitions, _ := binary.ReadUvarint(body)
	count, err := binary.ReadUvarint(body)
	if err != nil {
		return false
	}
	n.FinishedEpoch, n.Partitions = int32(epoch), int32(partitions)
	runs := gammaReader{bytes: body.Bytes()}
	for at := n.Offset; count > 0; count-- {
		from := at + runs.read()
		to := from + runs.read()
		if from <= at || to <= from {
			return false
		}
		n.Finished, at = append(n.Finished, Range{from, to}), to
	}
	return true
}

func seal(body []byte, log Log, offset int64) []byte {
	bound := binary.BigEndian.AppendUint32([]byte(log.TopicID), uint32(log.Partition))
	bound = binary.BigEndian.AppendUint64(bound, uint64(offset))
	sum := sha256.Sum256(append(bound, body...))
	return sum[:sealBytes]
}
