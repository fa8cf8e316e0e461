// Package sample reads the records in an app folder's samples directory.
//
// It may import the root package and internal/format.
package sample

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/format"
)

// Dir is the directory of an app folder that holds its samples.
const Dir = "samples"

// A File holds one sample on each line, for the topic that it is named after.
type File struct {
	Path, Topic string
	// Whole says that a line is a whole record, not a value.
	Whole bool
}

// Files lists the samples of an app folder, by name.
func Files(folder string) ([]File, error) {
	entries, err := os.ReadDir(filepath.Join(folder, Dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		name := entry.Name()
		file := File{Path: filepath.Join(folder, Dir, name)}
		switch extension := filepath.Ext(name); {
		case strings.HasPrefix(name, "."):
		case extension == ".jsonl":
			file.Topic, file.Whole = strings.CutSuffix(strings.TrimSuffix(name, extension), ".records")
			files = append(files, file)
		case extension == ".json", extension == ".ndjson":
			return nil, fmt.Errorf("%s: samples are read from TOPIC.jsonl, with one on each line; rename the file", file.Path)
		}
	}
	return files, nil
}

// A Sample is a record, with the line that it was written on.
type Sample struct {
	hark.Record[[]byte]
	Line int
}

// Read encodes each line of the file that is not blank.
func (f File) Read(ctx context.Context, formats format.Record) ([]Sample, error) {
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	var samples []Sample
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		record, err := f.Encode(ctx, formats, bytes.TrimSuffix(line, []byte("\r")))
		if err != nil && spansLines(data) {
			err = errors.New("the file is one JSON value over several lines; put each sample on a line of its own, with no brackets around them or commas between")
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", f.Path, i+1, err)
		}
		samples = append(samples, Sample{record, i + 1})
	}
	return samples, nil
}

func spansLines(data []byte) bool {
	return bytes.Contains(bytes.TrimSpace(data), []byte("\n")) && json.Valid(data)
}

// Encode turns one line into a record. Under a nil format, a value is the line as it is.
func (f File) Encode(ctx context.Context, formats format.Record, line []byte) (r hark.Record[[]byte], err error) {
	switch {
	case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
		return r, errors.New("this is not UTF-8 text; save the file as UTF-8")
	case bytes.IndexByte(bytes.TrimSpace(line), '\r') >= 0:
		return r, errors.New("a line ends in CR alone; save the file with LF or CRLF line endings")
	case f.Whole:
		return formats.Parse(ctx, f.Topic, line)
	}
	r = hark.Record[[]byte]{Topic: f.Topic, Partition: -1, Value: line}
	if formats.Value != nil {
		r.Value, err = formats.Value.Encode(ctx, hark.Payload{Topic: f.Topic, Bytes: line})
	}
	if err != nil {
		return r, fmt.Errorf("encoding this line as one value: %w", err)
	}
	return r, nil
}
