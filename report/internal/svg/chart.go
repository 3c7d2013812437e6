// Package svg draws the charts and badges of a run folder.
package svg

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

const (
	width  = 760
	margin = 24
	// top is where a chart's content starts, below its titles.
	top = 76
	// maxServers is the most bars that a chart can have and still be read.
	maxServers = 40
)

// A chart paints its own background, so it is legible on any page, whether or
// not that page follows the reader's colour scheme as the chart does.
const darkStyle = `@media (prefers-color-scheme:dark){.card{fill:#151b23;stroke:#3d444d}.ink{fill:#f0f6fc}.muted{fill:#a5aeb8}.track{fill:#262c36}}`

type canvas struct{ strings.Builder }

func newCanvas(height int, title, subtitle string) *canvas {
	c := &canvas{}
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="-apple-system,'Segoe UI',Helvetica,Arial,sans-serif" font-size="13">`+"\n", width, height)
	fmt.Fprintf(c, "<title>%s</title>\n<style>%s</style>\n", escape(title), darkStyle)
	fmt.Fprintf(c, `<rect class="card" x=".5" y=".5" width="%d" height="%d" rx="8" fill="#fff" stroke="#d1d9e0"/>`+"\n", width-1, height-1)
	c.text(margin, 34, ink+` font-size="17" font-weight="600"`, title)
	c.text(margin, 54, muted, subtitle)
	return c
}

// These are attributes for canvas.text.
const (
	ink    = ` class="ink" fill="#1f2328"`
	muted  = ` class="muted" fill="#59636e"`
	right  = ` text-anchor="end"`
	centre = ` text-anchor="middle"`
	bold   = ` font-weight="600"`
)

func (c *canvas) text(x, y float64, attributes, content string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f"%s>%s</text>`+"\n", x, y, attributes, escape(content))
}

func (c *canvas) bar(x, y, w, h float64, colour string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="2" fill="#%s"/>`+"\n", x, y, w, h, colour)
}

func (c *canvas) finish(w io.Writer) error {
	_, err := io.WriteString(w, c.String()+"</svg>\n")
	return err
}

func escape(s string) string { return html.EscapeString(text.Line(s)) }

// Grades draws the spread of grades.
func Grades(w io.Writer, s *rows.Survey) error {
	return shares(w, "Servers by grade", "Newest version of "+text.Plural(s.Totals.Servers, "server")+". A grade measures honesty, not safety.", 76, s.Totals.Grades())
}

// Coverage draws how many tools give each hint.
func Coverage(w io.Writer, s *rows.Survey) error {
	return shares(w, "Tools that give each hint", "Of "+text.Plural(s.Totals.Tools, "tool")+". A hint counts whether or not it is right.", 204, rows.Hints(s.Totals.Counts))
}

// shares draws each figure as a part of a whole bar.
func shares(w io.Writer, title, subtitle string, labelWidth float64, figures []rows.Figure) error {
	const step, thickness, numbers = 28, 18, 110
	c := newCanvas(top+step*len(figures)+14, title, subtitle)
	left := margin + labelWidth
	length := width - margin - numbers - left
	for i, f := range figures {
		y := float64(top + step*i)
		c.text(margin, y+14, ink, f.Label)
		fmt.Fprintf(c, `<rect class="track" x="%.1f" y="%.1f" width="%.1f" height="%d" rx="2" fill="#eff2f5"/>`+"\n", left, y, length, thickness)
		if f.Count > 0 {
			c.bar(left, y, max(2, length*f.Share()), thickness, f.Colour)
		}
		c.text(width-margin-48, y+14, ink+right+bold, text.Number(f.Count))
		c.text(width-margin, y+14, muted+right, f.Percent())
	}
	return c.finish(w)
}

// Verdicts draws each server's tools by verdict, in rank order. If there are more
// than maxServers, it draws those with the most tools.
func Verdicts(w io.Writer, s *rows.Survey) error {
	const step, thickness, maxNameWidth = 22, 16, 31
	servers, subtitle := largest(s)
	widths, widest := runewidth.Condition{}, 0 // The default condition depends on the locale.
	for _, server := range servers {
		widest = max(widest, min(widths.StringWidth(rows.Name(server.Name)), maxNameWidth))
	}
	left := margin + 44 + 7.3*float64(widest)
	length := width - margin - 46 - left
	c := newCanvas(top+34+step*len(servers)+14, "Each server's tools by result", subtitle)
	x := float64(margin)
	for _, f := range rows.Verdicts(s.Totals.Counts) {
		c.bar(x, top-4, 12, 12, f.Colour)
		c.text(x+17, top+6.5, ink, f.Label)
		x += 40 + 6.6*float64(len(f.Label))
	}
	c.text(width-margin, top+24, muted+right, "tools")
	for i, server := range servers {
		y := float64(top + 34 + step*i)
		c.text(left-36, y+12.5, ink+right, widths.Truncate(rows.Name(server.Name), maxNameWidth, "…"))
		c.bar(left-28, y, 20, thickness, server.GradeColour())
		c.text(left-18, y+12, ` fill="#fff" font-size="11"`+centre+bold, cmp.Or(string(server.Grade), "–"))
		x := left
		for _, f := range rows.Verdicts(server.Counts) {
			if f.Count == 0 {
				continue
			}
			span, label := length*f.Share(), text.Number(f.Count)
			c.bar(x, y, max(span-1, 1), thickness, f.Colour)
			if span >= float64(6*len(label)+4) {
				c.text(x+span/2-0.5, y+12, ` font-size="11" fill="`+legibleOn(f.Colour)+`"`+centre, label)
			}
			x += span
		}
		c.text(width-margin, y+12.5, muted+right, text.Number(server.Counts.Tools))
	}
	return c.finish(w)
}

// largest returns the servers that Verdicts draws, with a subtitle that says how they were chosen.
func largest(s *rows.Survey) (servers []*rows.Server, subtitle string) {
	servers = slices.DeleteFunc(slices.Clone(s.Servers), func(s *rows.Server) bool { return s.Counts.Tools == 0 })
	if len(servers) <= maxServers {
		return servers, text.Plural(len(servers), "server") + " with tools, the ranked first. Each bar is all of a server's tools."
	}
	bySize := slices.Clone(servers)
	slices.SortStableFunc(bySize, func(a, b *rows.Server) int { return cmp.Compare(b.Counts.Tools, a.Counts.Tools) })
	subtitle = fmt.Sprintf("The %d servers with the most tools, of %s, the ranked first. Each bar is all of a server's tools.", maxServers, text.Number(len(servers)))
	return slices.DeleteFunc(servers, func(s *rows.Server) bool { return !slices.Contains(bySize[:maxServers], s) }), subtitle
}

// legibleOn picks black or white text for a background given as RRGGBB.
func legibleOn(colour string) string {
	rgb, _ := strconv.ParseUint(colour, 16, 32)
	if brightness := (299*(rgb>>16) + 587*(rgb>>8&0xff) + 114*(rgb&0xff)) / 1000; brightness > 140 {
		return "#1f2328"
	}
	return "#fff"
}
