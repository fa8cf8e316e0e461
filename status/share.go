package status

import "math"

// Share returns how much of some ranges has been read, from 0 to 1, counted in
// offsets. It reports false if one of them has no end.
func Share(ranges []Range) (share float64, bounded bool) {
	var read, all float64
	for _, r := range ranges {
		if r.Until == math.MaxInt64 {
			return 0, false
		}
		size := max(r.Until-r.From, 0)
		read, all = read+float64(min(r.Position-r.From, size)), all+float64(size)
	}
	if all == 0 {
		return 1, true
	}
	return read / all, true
}
