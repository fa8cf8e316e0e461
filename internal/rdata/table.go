package rdata

import (
	"errors"
	"fmt"
	"math"

	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

const (
	maxColumns = 10_000
	maxDepth   = 500
	// Objects whose keys are data, such as ids, make a table that is nearly all NA and
	// grows with the square of the input. It is refused past both of these.
	freeCells, cellsPerValue = 50_000_000, 50

	readAsText = `; read the records with value = "string", and parse them in R`
)

// A Table becomes a data frame. Its rows are filled one after another.
type Table struct {
	frame
	columns []*Column
	err     error

	values, nestedCells int
	depth               int
	namings             map[*schema.Type][]schema.Naming
}

// A frame is the table, or one of the arrays in it.
type frame struct {
	rows  int // that are complete
	width int
}

// A Column is a column of a table, or several if its values have fields.
type Column struct {
	table *Table
	frame *frame
	name  string // dotted
	// prefix comes before the names of its fields.
	prefix string
	vector

	key      string // its name in its parent
	fields   []*Column
	known    map[string]*Column // also has those that an earlier array left
	inUse    bool
	setAt    int // the last row that had it as a field, plus 1
	declared *schema.Type
	items    *items
}

// Column adds a column. The columns of its values' fields are named prefix + field.
func (t *Table) Column(name, prefix string) *Column {
	c := &Column{table: t, frame: &t.frame, name: name, prefix: prefix}
	t.columns = append(t.columns, c)
	t.width++
	return c
}

// EndRow completes a row. After an error the table is of no use.
func (t *Table) EndRow() error {
	t.rows++
	t.checkSize(&t.frame)
	return t.err
}

// Rows counts the complete rows.
func (t *Table) Rows() int { return t.rows }

func (t *Table) checkSize(f *frame) {
	switch cells := t.nestedCells + f.rows*f.width; {
	case t.err != nil:
	case f.width > maxColumns:
		t.err = fmt.Errorf("the records have more than %d different fields"+readAsText, maxColumns)
	case cells > freeCells && cells > cellsPerValue*t.values:
		t.err = errors.New("the records share so few fields that a data frame would be nearly all NA" + readAsText)
	case f.rows == math.MaxInt32:
		t.err = errors.New("a data frame cannot hold more rows; read a shorter range")
	}
}

// Value returns the data frame.
func (t *Table) Value() Value {
	return func(e *encoder) {
		var leaves []*Column
		for _, c := range t.columns {
			leaves = c.leaves(leaves)
		}
		e.dataFrame(leaves, t.rows)
	}
}

// leaves appends the columns that R gets. One whose values all have fields is not among them.
func (c *Column) leaves(leaves []*Column) []*Column {
	if len(c.fields) == 0 || c.rows > 0 {
		leaves = append(leaves, c)
	}
	for _, field := range c.fields {
		leaves = field.leaves(leaves)
	}
	return leaves
}

func (e *encoder) dataFrame(columns []*Column, rows int) {
	e.words(listType|isObject|hasAttributes, len(columns))
	for _, c := range columns {
		c.write(e, rows, nil)
	}
	e.attribute(names)
	e.words(stringType, len(columns))
	for _, c := range columns {
		e.buf = appendChars(e.buf, inUTF8, c.name)
	}
	e.attribute(class)
	e.strings("data.frame")
	e.attribute(rowNames)
	e.words(integerType, 2, math.MinInt32, -rows, nullType) // R's short form of 1:rows
}

// Declare gives the column the type that it has if it gets no value.
func (c *Column) Declare(t *schema.Type) *Column {
	c.declare(t, nil)
	return c
}

// Set sets the column's value in the current row to the one at index i of a tape.
// t is the value's Avro type, or nil.
func (c *Column) Set(values *tape.Tape, i int, t *schema.Type) { c.fill(values, i, t) }

// SetText sets a string.
func (c *Column) SetText(text []byte) { c.setText(c.take(), text) }

// SetWhole sets a whole number, which is an integer unless the column is declared long.
func (c *Column) SetWhole(n int64) { c.setWhole(c.take(), integer, n) }

// SetTime sets a time, given in milliseconds since 1970.
func (c *Column) SetTime(ms int64) { c.setWord(c.take(), instant, math.Float64bits(float64(ms)/1e3)) }

// SetBool sets a logical.
func (c *Column) SetBool(b bool) {
	var word uint64
	if b {
		word = 1
	}
	c.setWord(c.take(), boolean, word)
}

// take counts a value, and returns its row.
func (c *Column) take() int {
	c.table.values++
	return c.frame.rows
}

// field returns the column of a field, which is usually the nth, as in the row before.
func field[Key string | []byte](c *Column, n int, key Key) *Column {
	if n < len(c.fields) && c.fields[n].key == string(key) {
		return c.fields[n]
	}
	f := c.known[string(key)]
	if f == nil {
		name := c.prefix + string(spelled([]byte(key)))
		f = &Column{table: c.table, frame: c.frame, name: name, prefix: name + ".", key: string(key)}
		if c.known == nil {
			c.known = map[string]*Column{}
		}
		c.known[f.key] = f
	}
	if !f.inUse {
		f.inUse, c.fields = true, append(c.fields, f)
		c.frame.width++
		c.table.checkSize(c.frame)
	}
	return f
}

// clear takes back the current row, for a JSON key that comes again.
func (c *Column) clear() {
	c.unset(c.frame.rows)
	for _, f := range c.fields {
		if f.setAt > c.frame.rows {
			f.setAt = 0
			f.clear()
		}
	}
}

// reset empties the column for the next array, and keeps its memory.
func (c *Column) reset() {
	for _, f := range c.fields {
		f.reset()
	}
	c.vector = vector{data: c.data[:0]}
	c.fields, c.inUse, c.setAt, c.declared = c.fields[:0], false, 0, nil
}
