package member

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/internal/batch"
)

// minBatchLimit keeps a small memory setting from refusing ordinary batches.
const minBatchLimit = 16 << 20

// maxBatchBytes is the most that one batch may decompress to. A batch cannot be
// read in part, so this much is needed beside the buffered records.
func (m *Member) maxBatchBytes() int {
	return int(min(max(m.Memory.Limit()/2, minBatchLimit), math.MaxInt32))
}

// scratches holds buffers to decompress into. No handler ever sees them, as
// records are copied out.
var scratches = sync.Pool{New: func() any { return new([]byte) }}

// scratchPool lends those buffers to franz-go's decompressor.
type scratchPool struct{}

var _ kgo.PoolDecompressBytes = scratchPool{}

func (scratchPool) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	return *scratches.Get().(*[]byte)
}

func (scratchPool) PutDecompressBytes(scratch []byte) { scratches.Put(&scratch) }

// A decoder reads responses with the client's own decompressor, which is bounded.
type decoder struct {
	reader  batch.Reader
	scratch []byte // of the last batch
}

func (d *decoder) init(client *kgo.Client, limit int) {
	decompressor := client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	d.reader.SkipCRC = client.OptValue(kgo.DisableFetchCRCValidation).(bool)
	d.reader.Decompress = func(src []byte, codec kgo.CompressionCodecType) (_ []byte, err error) {
		d.rest()
		d.scratch, err = decompressor.Decompress(src, codec)
		if errors.Is(err, kgo.ErrMaxDecompress) {
			err = fmt.Errorf("it decompresses to more than %d MiB; set memory to twice its size", limit>>20)
		}
		return d.scratch, err
	}
}

// rest gives the last batch's buffer back.
func (d *decoder) rest() {
	if d.scratch != nil {
		scratchPool{}.PutDecompressBytes(d.scratch)
		d.scratch = nil
	}
}
