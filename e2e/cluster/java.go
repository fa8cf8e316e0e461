package cluster

import (
	"bytes"
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// classPath returns a class path with Kafka's Java client and each part: Maven
// coordinates ("group:artifact:version") or a .java file, which it compiles.
func classPath(t testing.TB, parts ...string) string {
	t.Helper()
	return strings.TrimSpace(Output(t, script(t.Context(), append([]string{"classpath"}, parts...)...)))
}

// Java prepares to run a source file whose class has the file's name and no
// package. The parts are as for [classPath].
func Java(t testing.TB, source string, parts []string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), "java", append([]string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", classPath(t, append([]string{source}, parts...)...),
		strings.TrimSuffix(filepath.Base(source), ".java"),
	}, args...)...)
}

// Codecs are the values of compression.type.
var Codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

// A Batch is records to write with one of the [Codecs].
type Batch struct {
	Codec string
	// Records go to their Partition. With -1, Java's partitioner chooses.
	Records []*kgo.Record
}

// JavaProduce writes the batches in order with Kafka's own producer. Each call
// starts a JVM, so pass all that a test needs at once.
func (c *Cluster) JavaProduce(t testing.TB, batches ...Batch) {
	t.Helper()
	var in []byte
	number := func(n int) { in = binary.BigEndian.AppendUint32(in, uint32(n)) }
	text := func(s string) { number(len(s)); in = append(in, s...) }
	nullable := func(b []byte) {
		if b == nil {
			number(-1)
		} else {
			text(string(b))
		}
	}
	number(len(batches))
	for _, batch := range batches {
		text(batch.Codec)
		number(len(batch.Records))
		for _, r := range batch.Records {
			text(r.Topic)
			number(int(r.Partition))
			in = binary.BigEndian.AppendUint64(in, uint64(r.Timestamp.UnixMilli()))
			nullable(r.Key)
			nullable(r.Value)
			number(len(r.Headers))
			for _, h := range r.Headers {
				text(h.Key)
				nullable(h.Value)
			}
		}
	}
	producer := Java(t, Path("e2e", "cluster", "Produce.java"), nil, c.Addr)
	producer.Stdin = bytes.NewReader(in)
	Output(t, producer)
}
