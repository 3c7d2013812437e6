package svg

import (
	"fmt"
	"io"

	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// Trend draws how the shares of false and missing hints moved from issue to
// issue. Each share has its own scale, since missing hints are many times more common.
func Trend(w io.Writer, s *rows.Survey) error {
	const labelHeight, plotHeight, gap = 34, 70, 22
	lines := s.Issue.Trends()
	c := newCanvas(top+len(lines)*(labelHeight+plotHeight+gap)+18, "Issue by issue", "A dashed line joins issues that judged by different rules.")
	const left, right = margin + 30, width - margin - 30
	for row, line := range lines {
		y := float64(top + row*(labelHeight+plotHeight+gap))
		c.text(margin, y+6, ink+bold, line.Title)
		floor := y + labelHeight + plotHeight
		fmt.Fprintf(c, `<rect class="track" x="%d" y="%.1f" width="%d" height="1" fill="#d1d9e0"/>`+"\n", margin, floor, width-2*margin)
		var lastX, lastY float64
		for i, point := range line.Points {
			x, y := left+(right-left)*point.X, floor-plotHeight*point.Y
			if i > 0 {
				fmt.Fprintf(c, `<path d="M%.1f %.1fL%.1f %.1f" stroke="#%s" stroke-width="2" stroke-dasharray="%s"/>`+"\n", lastX, lastY, x, y, line.Colour, point.Dashes())
			}
			c.bar(x-3.5, y-3.5, 7, 7, line.Colour)
			c.text(x, y-9, ink+centre+` font-size="12"`, point.Value)
			if row == len(lines)-1 {
				c.text(x, floor+18, muted+centre+` font-size="11"`, point.Date)
			}
			lastX, lastY = x, y
		}
	}
	return c.finish(w)
}
