package report

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart has no background, so its colours are mid-tones that show on both
// white and near-black.
const (
	inkColour   = "#737b86"
	ownColour   = "#2f81f7"
	otherColour = "#8c959f"

	chartWidth, labelWidth, valueWidth = 720, 220, 80
	chartTop, barPitch, barHeight      = 40, 34, 22
)

// Chart draws the medians of the first column as SVG bars from zero, the longest
// first. Lines whose names start with own are highlighted.
func (s Section) Chart(title, caption, own string) string {
	lines := slices.SortedStableFunc(slices.Values(s.Lines), func(a, b Line) int {
		return cmp.Compare(b.Figures[0].Median, a.Figures[0].Median)
	})
	height := chartTop + barPitch*len(lines) + 24
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="system-ui, Helvetica, Arial, sans-serif" font-size="15" fill="%[3]s">
<title>%[4]s</title>
<text y="20" font-size="17" font-weight="600">%[4]s</text>
`, chartWidth, height, inkColour, html.EscapeString(title))
	for i, line := range lines {
		value, y := line.Figures[0].Median, chartTop+barPitch*i
		width := value / lines[0].Figures[0].Median * (chartWidth - labelWidth - valueWidth)
		colour, style := otherColour, ""
		if strings.HasPrefix(line.Name, own) {
			colour, style = ownColour, fmt.Sprintf(` fill="%s" font-weight="600"`, ownColour)
		}
		fmt.Fprintf(&b, `<g%s><text x="%d" y="%d" text-anchor="end">%s</text>`, style, labelWidth-10, y+16, html.EscapeString(line.Name))
		fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%.1f" height="%d" rx="3" fill="%s"/>`, labelWidth, y, width, barHeight, colour)
		fmt.Fprintf(&b, `<text x="%.1f" y="%d">%s</text></g>`+"\n", labelWidth+width+8, y+16, Number(value, 0))
	}
	fmt.Fprintf(&b, `<text y="%d" font-size="13">%s</text>`+"\n</svg>\n", height-8, html.EscapeString(caption))
	return b.String()
}
