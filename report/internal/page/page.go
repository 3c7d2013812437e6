// Package page writes index.html, a single file that loads no other. The opening and the
// figures are plain HTML. A script builds the ranking and the servers' details from embedded
// JSON, so that the browser lays out only what is on the screen.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/parquet"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	styleSheet string
	//go:embed script/*.js
	modules embed.FS
)

// maxNews is how many changes of each kind are shown before the rest are folded away.
const maxNews = 8

// overview is the data of the template.
type overview struct {
	*rows.Survey
	// Words holds the fixed sentences that the page shares with the Markdown scorecard.
	Words  map[string]string
	Tables []parquet.Table
	Worst  []rows.Case
	Policy string
	Style  template.CSS
	Script template.JS
}

// Write writes the page, once every server of s has been added.
func (p *Page) Write(w io.Writer, s *rows.Survey) error {
	parts, err := template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"number": text.Number, "name": rows.Name,
		"line": line, "contact": contactLink,
		"part":   func(f rows.Figure, whole int) rows.Figure { return rows.Figure{Count: f.Count, Of: whole} },
		"plural": text.Plural, "verdicts": rows.Verdicts,
		"first":  func(items []rows.Item) []rows.Item { return items[:min(len(items), maxNews)] },
		"rest":   func(items []rows.Item) []rows.Item { return items[min(len(items), maxNews):] },
		"across": func(p rows.Point) string { return fmt.Sprintf("%.1f%%", 6+88*p.X) },
		"down":   func(p rows.Point) string { return fmt.Sprintf("%.1f", 95-70*p.Y) },
		"width":  func(f rows.Figure) string { return fmt.Sprintf("%.1f%%", max(100*f.Share(), float64(min(f.Count, 1)))) },
	}).Parse(layout)
	if err != nil {
		return err
	}
	script, err := bundle()
	if err != nil {
		return err
	}
	// The content security policy holds hashes of the style and the script. A browser drops
	// carriage returns before it hashes them, so they must be dropped here too.
	style, code := strings.ReplaceAll(styleSheet, "\r", "")+palette(s), strings.ReplaceAll(script, "\r", "")
	view := overview{
		Survey: s, Tables: parquet.Tables(), Worst: s.WorstCases(),
		Words: map[string]string{
			"WhatHintsAre": rows.WhatHintsAre, "WhyHintsMatter": rows.WhyHintsMatter, "Caveat": rows.Caveat, "Basis": rows.Basis, "ArchiveNote": rows.ArchiveNote,
			"CasesNote": rows.CasesNote, "VendorNote": rows.VendorNote, "IntervalNote": rows.IntervalNote, "RankingNote": rows.RankingNote,
		},
		Policy: "default-src 'none'; script-src " + digest(code) + "; style-src " + digest(style) + "; img-src data:; base-uri 'none'; form-action 'none'",
		Style:  template.CSS(style), Script: template.JS(code),
	}

	out := bufio.NewWriterSize(w, 64<<10)
	if err := parts.ExecuteTemplate(out, "top", view); err != nil {
		return err
	}
	if err := p.writeData(out, s); err != nil {
		return err
	}
	if err := parts.ExecuteTemplate(out, "bottom", view); err != nil {
		return err
	}
	return out.Flush()
}

// bundle joins the script's modules into one, so no two of them may declare the same top-level
// name. A module is listed after the modules that it uses while it loads.
func bundle() (string, error) {
	var joined strings.Builder
	imports := regexp.MustCompile(`(?ms)^import .*?;\r?\n`)
	for _, name := range []string{"dom", "data", "marks", "names", "address", "place", "search", "lists", "server", "compare", "main"} {
		source, err := modules.ReadFile("script/" + name + ".js")
		if err != nil {
			return "", err
		}
		joined.Write(imports.ReplaceAll(source, nil))
	}
	return joined.String(), nil
}

// contactLink returns the publisher's contact as a web or mail address, or nothing if it is neither.
func contactLink(contact string) string {
	switch {
	case strings.HasPrefix(contact, "https://"), strings.HasPrefix(contact, "http://"), strings.HasPrefix(contact, "mailto:"):
		return line(contact)
	case strings.Contains(contact, "@") && !strings.ContainsAny(contact, " :/"):
		return "mailto:" + line(contact)
	}
	return ""
}

// digest returns the hash by which a content security policy allows source.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// palette gives grades and verdicts the colours that they have in the charts.
func palette(s *rows.Survey) string {
	var out strings.Builder
	for _, f := range slices.Concat(s.Totals.Grades(), rows.Verdicts(s.Totals.Counts)) {
		fmt.Fprintf(&out, "[data-tone=%q] { --tone: #%s; }\n", f.Key, f.Colour)
	}
	return out.String()
}
