package bind

import (
	"unsafe"

	"github.com/segmentio/asm/utf8"
)

const (
	charBytes = 8 << 10
	// stride is how many bytes the UTF-8 check takes at once.
	stride = 32
	// slack is the room that a block must have left, for a window and then a stride.
	slack = windowBytes + stride
)

// chars holds strings and bytes, in blocks that neighbouring records share. These
// point to nothing, so they need no generations.
//
// One check of all of a record's strings costs much less than one for each. They lie
// one after another, each after an ASCII byte, so the whole is UTF-8 only if each is.
type chars struct {
	block []byte
	// block[:used] has been handed out, and block[checked:used] is unchecked strings.
	checked, used int
	notText       bool
}

// string returns a copy of b, which is known to be text only after [chars.verify].
func (c *chars) string(b []byte) string {
	if len(b) > charBytes/4 {
		c.notText = c.notText || !utf8.Valid(b)
		return string(b)
	}
	kept := c.add(b)
	return unsafe.String(unsafe.SliceData(kept), len(kept))
}

// bytes returns a copy of b with no spare capacity.
func (c *chars) bytes(b []byte) []byte {
	if len(b) > charBytes/4 {
		return append(make([]byte, 0, len(b)), b...)
	}
	c.check()
	kept := c.add(b)
	c.checked = c.used
	return kept
}

func (c *chars) add(b []byte) []byte {
	if len(c.block)-c.used <= len(b)+slack {
		c.check()
		c.block, c.checked, c.used = make([]byte, charBytes), 0, 0
	}
	c.block[c.used] = 0
	start := c.used + 1
	c.used = start + copy(c.block[start:], b)
	return c.block[start:c.used:c.used]
}

// verify reports whether all strings since the last call are UTF-8.
func (c *chars) verify() (ok bool) {
	c.check()
	ok, c.notText = !c.notText, false
	return ok
}

func (c *chars) check() {
	if c.checked == c.used {
		return
	}
	// Zeros up to a whole stride spare the check its branches on the length.
	*(*[stride]byte)(c.block[c.used:]) = [stride]byte{}
	strides := (c.used - c.checked + stride - 1) / stride
	c.notText = c.notText || !utf8.Valid(c.block[c.checked:][:strides*stride])
	c.checked = c.used
}
