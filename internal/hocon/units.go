package hocon

import (
	"errors"
	"math/big"
	"strings"
	"time"
	"unicode"
)

var durationUnits = func() map[string]*big.Int {
	units := map[string]*big.Int{}
	for unit, names := range map[time.Duration][]string{
		time.Nanosecond:  {"ns", "nano", "nanos", "nanosecond", "nanoseconds"},
		time.Microsecond: {"us", "micro", "micros", "microsecond", "microseconds"},
		time.Millisecond: {"", "ms", "milli", "millis", "millisecond", "milliseconds"},
		time.Second:      {"s", "second", "seconds"},
		time.Minute:      {"m", "minute", "minutes"},
		time.Hour:        {"h", "hour", "hours"},
		24 * time.Hour:   {"d", "day", "days"},
	} {
		for _, name := range names {
			units[name] = big.NewInt(int64(unit))
		}
	}
	return units
}()

var sizeUnits = func() map[string]*big.Int {
	decimal, binary := big.NewInt(1), big.NewInt(1)
	units := map[string]*big.Int{"": binary, "B": binary, "b": binary, "byte": binary, "bytes": binary}
	for _, prefix := range [][2]string{
		{"kilo", "kibi"},
		{"mega", "mebi"},
		{"giga", "gibi"},
		{"tera", "tebi"},
		{"peta", "pebi"},
		{"exa", "exbi"},
		{"zetta", "zebi"},
		{"yotta", "yobi"},
	} {
		decimal, binary = new(big.Int).Mul(decimal, big.NewInt(1000)), new(big.Int).Lsh(binary, 10)
		lower, upper := prefix[0][:1], strings.ToUpper(prefix[0][:1])
		for _, name := range []string{strings.Replace(upper, "K", "k", 1) + "B", prefix[0] + "byte", prefix[0] + "bytes"} {
			units[name] = decimal
		}
		for _, name := range []string{lower, upper, upper + "i", upper + "iB", prefix[1] + "byte", prefix[1] + "bytes"} {
			units[name] = binary
		}
	}
	return units
}()

// ParseDuration reads text such as "10 seconds". A bare number is milliseconds.
func ParseDuration(text string) (time.Duration, error) {
	n, ok := scaled(text, durationUnits)
	if !ok {
		return 0, errors.New("expected a duration under 292 years, such as 500ms, 30s, 5m, 2h or 1d")
	}
	return time.Duration(n), nil
}

// ParseSize reads text such as "128MiB" as a number of bytes.
func ParseSize(text string) (int64, error) {
	n, ok := scaled(text, sizeUnits)
	if !ok || n < 0 {
		return 0, errors.New("expected a size under 8EiB, such as 512KiB, 128MiB, 500MB or 1GiB")
	}
	return n, nil
}

// scaled multiplies a number by the unit that follows it, rounding toward zero.
func scaled(text string, units map[string]*big.Int) (int64, bool) {
	const maxDigits = 40
	text = strings.TrimFunc(text, isSpace)
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	unit := units[text[len(digits):]]
	digits = strings.TrimRightFunc(digits, isSpace)
	if unit == nil || len(digits) > maxDigits || number.FindString(digits) != digits {
		return 0, false
	}
	amount, ok := new(big.Rat).SetString(digits)
	if !ok {
		return 0, false
	}
	product := new(big.Int).Mul(amount.Num(), unit)
	product.Quo(product, amount.Denom())
	return product.Int64(), product.IsInt64()
}

// ParseBool reads true, yes or on, and false, no or off.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("expected true or false")
}
