// Package examples holds labelled tools that were written to be hard to classify. Real servers
// have only a few tools of each hard kind, so the model is trained on these as well. README.md
// describes the file format.
package examples

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

//go:embed *.txt
var files embed.FS

// Example is one labelled tool.
type Example struct {
	// Place is the file and line where the example is written.
	Place         string
	Effect, Reach byte
	Tool          grammar.Text
}

// Servers returns the examples, grouped by the server that they belong to.
func Servers() (all [][]Example) {
	entries, _ := files.ReadDir(".") // Embedded files cannot fail to be read.
	for _, entry := range entries {
		data, _ := files.ReadFile(entry.Name())
		for i, line := range strings.Split(string(data), "\n") {
			switch line = strings.TrimSpace(line); {
			case strings.HasPrefix(line, "#"):
				all = append(all, nil)
			case line != "":
				all[len(all)-1] = append(all[len(all)-1], Example{fmt.Sprintf("%s:%d", entry.Name(), i+1), line[0], line[1], Parse(line[3:])})
			}
		}
	}
	return all
}

// Tools returns a server's tools without their labels.
func Tools(server []Example) (tools []grammar.Text) {
	for _, e := range server {
		tools = append(tools, e.Tool)
	}
	return tools
}

// Parse reads one tool from a line of the form "name | description | parameters".
func Parse(line string) grammar.Text {
	fields := append(strings.SplitN(line, "|", 3), "", "")
	t := grammar.Text{Name: strings.TrimSpace(fields[0]), Description: strings.ReplaceAll(strings.TrimSpace(fields[1]), `\n`, "\n")}
	for spec := range strings.SplitSeq(fields[2], ";") {
		if spec = strings.TrimSpace(spec); spec != "" {
			t.Parameters = append(t.Parameters, parameter(spec))
		}
	}
	slices.SortFunc(t.Parameters, func(a, b manifest.Parameter) int { return cmp.Compare(a.Path, b.Path) })
	return t
}

func parameter(spec string) manifest.Parameter {
	p := manifest.Parameter{Type: "string"}
	spec, p.Description, _ = strings.Cut(spec, ": ")
	spec, values, listed := strings.Cut(spec, "=")
	if listed {
		p.Enum = slices.Sorted(strings.SplitSeq(values, "/"))
	}
	spec, p.Required = strings.CutSuffix(spec, "*")
	for mark, kind := range map[string]string{"?": "boolean", "#": "number"} {
		if path, ok := strings.CutSuffix(spec, mark); ok {
			spec, p.Type = path, kind
		}
	}
	p.Path, p.Depth = spec, strings.Count(spec, ".")
	p.Name = strings.TrimSuffix(spec[strings.LastIndex(spec, ".")+1:], "[]")
	return p
}
