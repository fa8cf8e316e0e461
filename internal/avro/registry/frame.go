package registry

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"uuid"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/frame"
)

// A Ref names a schema by its id or, if that is 0, by its GUID.
type Ref struct {
	ID   uint32
	GUID uuid.UUID
}

func (r Ref) String() string {
	if r.GUID != uuid.Nil() {
		return "schema GUID " + r.GUID.String()
	}
	return "schema id " + strconv.FormatUint(uint64(r.ID), 10)
}

func (r Ref) path() string {
	if r.GUID != uuid.Nil() {
		return "/schemas/guids/" + r.GUID.String()
	}
	return "/schemas/ids/" + strconv.FormatUint(uint64(r.ID), 10)
}

// ErrEmpty is for a payload of no bytes that no header names a schema for.
var ErrEmpty = errors.New("it is empty, so it names no schema; the producer should send null for a tombstone")

var (
	errUnframed = errors.New("it does not start with a schema registry's frame (a zero byte and a schema id); " +
		"use the format that its producer writes")
	errNoKey  = errors.New("the record has no key; decode one only when Record.Key is not nil")
	errHeader = errors.New("its schema id header is neither byte 0 and an id, nor byte 1 and a GUID")
)

// Header returns the name of the header that may name a key's or a value's schema.
func Header(isKey bool) string {
	if isKey {
		return "__key_schema_id"
	}
	return "__value_schema_id"
}

// unframe returns the schema that a payload names, and the bytes of its value.
// A header comes first, because Avro with no prefix can start with a zero.
func unframe(p hark.Payload) (Ref, []byte, error) {
	name := Header(p.IsKey)
	for _, h := range slices.Backward(p.Headers) {
		if h.Key != name || h.Value == nil {
			continue
		}
		if ref, size := readRef(h.Value); size > 0 && size == len(h.Value) {
			return ref, p.Bytes, nil
		}
		return Ref{}, nil, errHeader
	}
	ref, size := readRef(p.Bytes)
	switch {
	case size > 0:
		return ref, p.Bytes[size:], nil
	case p.Bytes == nil && p.IsKey:
		return ref, nil, errNoKey
	case len(p.Bytes) == 0:
		return ref, nil, ErrEmpty
	default:
		return ref, nil, errUnframed
	}
}

// readRef returns a size of 0 unless b starts with a reference. No registry gives
// out a negative id, so waiting for one would hold a bad record for ever.
func readRef(b []byte) (ref Ref, size int) {
	switch {
	case frame.Is(b) && b[1] < 0x80:
		return Ref{ID: binary.BigEndian.Uint32(b[1:])}, frame.Size
	case len(b) >= 17 && b[0] == 1:
		return Ref{GUID: uuid.UUID(b[1:17])}, 17
	default:
		return Ref{}, 0
	}
}

func appendFrame(dst []byte, id uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), id)
}
