package main

import (
	"fmt"
	"html"
	"strings"
)

// chart returns an SVG with a group of bars for each row, each on its own scale.
func chart(results []Result) string {
	const width, labels, longest, lineHeight = 860, 270, 480, 20
	var body strings.Builder
	y := 0
	text := func(x float64, attributes, s string) {
		fmt.Fprintf(&body, "<text x=\"%.0f\" y=\"%d\"%s>%s</text>\n", x, y, attributes, html.EscapeString(s))
	}
	for _, r := range results {
		metric, better, most := r.Targets[0].Metric, "lower", 0.0
		if metric.HigherIsBetter {
			better = "higher"
		}
		for _, sample := range r.Medians {
			most = max(most, sample[metric])
		}
		y += lineHeight * 3 / 2
		text(12, ` font-weight="bold"`, r.Title)
		text(width-12, ` text-anchor="end" fill="#57606a"`, metric.Name+", "+better+" is better")
		for _, c := range r.Contenders {
			y += lineHeight
			value, color := r.Medians[c.Name][metric], "#afb8c1"
			if strings.HasPrefix(c.Name, "Hark") {
				color = "#0969da"
			}
			length := longest * value / most
			text(labels-8, ` text-anchor="end"`, c.Name)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"%s\"/>\n", labels, y-12, length, color)
			text(labels+length+6, "", metric.format(value))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">
<title>Hark and its peers</title>
<rect width="100%%" height="100%%" fill="white"/>
%[3]s</svg>
`, width, y+lineHeight, &body)
}
