//go:build race

package guarantee

const underRaceDetector = true
