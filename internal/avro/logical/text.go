package logical

import (
	"errors"
	"uuid"

	"github.com/hark/hark/internal/avro/schema"
)

// DecimalOf reads the bytes of a decimal or big-decimal of type t.
func DecimalOf(t *schema.Type, b []byte) (Decimal, error) {
	if t.Logical == schema.BigDecimal {
		return readBigDecimal(b)
	}
	return readDecimal(b, t.Scale)
}

// AppendBlob appends the text of a decimal, duration or fixed uuid of type t.
func AppendBlob(dst []byte, t *schema.Type, b []byte) ([]byte, error) {
	switch t.Logical {
	case schema.Duration:
		return ReadDuration(b).append(dst), nil
	case schema.UUID:
		return uuid.UUID(b).AppendText(dst)
	default:
		d, err := DecimalOf(t, b)
		return d.append(dst), err
	}
}

// ParseBlob is the reverse of [AppendBlob].
func ParseBlob(t *schema.Type, text string) ([]byte, error) {
	switch t.Logical {
	case schema.Duration:
		d, err := ParseDuration(text)
		return durationBytes(d), err
	case schema.UUID:
		id, err := uuid.Parse(text)
		if err != nil {
			return nil, errors.New("a uuid must be written like 123e4567-e89b-12d3-a456-426614174000")
		}
		return id[:], nil
	default:
		d, err := ParseDecimal(text)
		switch {
		case err != nil:
			return nil, err
		case t.Logical == schema.BigDecimal:
			return bigDecimalBytes(d), nil
		default:
			return decimalBytes(d, t.Precision, t.Scale, t.Size)
		}
	}
}
