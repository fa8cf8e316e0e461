//go:build !race

package guarantee

const underRaceDetector = false
