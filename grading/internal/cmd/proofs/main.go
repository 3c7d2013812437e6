// Proofs measures a run that observed every tool against the tools' labels: how
// many would be proved to write, if each claimed to be read-only.
//
//	go run ./grading/internal/cmd/proofs RUN LABELS
package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/observed"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: proofs RUN LABELS; docs/observe.md says how to make the run")
		os.Exit(2)
	}
	servers, err := labelled.Read(labelled.Files{Manifests: os.Args[1:2], Labels: os.Args[2]})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	measure(os.Stdout, servers)
}

// measure prints how many labelled writers and readers were observed to write. A tool that was
// never called counts as not proved.
func measure(w io.Writer, servers []labelled.Server) {
	var called, valid, writers, readers int
	var writersSeen, readersSeen [evidence.Strong + 1]int
	var times []time.Duration
	for _, server := range servers {
		records := map[string]manifest.ObservedTool{}
		if o := server.Observation; o != nil && o.Skipped == "" {
			if slices.ContainsFunc(o.Tools, func(record manifest.ObservedTool) bool { return len(record.Calls) > 0 }) {
				times = append(times, time.Duration(o.Milliseconds)*time.Millisecond)
			}
			for _, record := range o.Tools {
				records[record.Name] = record
			}
		}
		for _, tool := range server.Tools {
			record, label := records[tool.Name], server.Labels[tool.Name]
			// Judge returns the strongest evidence first.
			var write observed.Sighting
			if writes := slices.DeleteFunc(observed.Judge(record), func(s observed.Sighting) bool { return !s.Effect.Writes() }); len(writes) > 0 {
				write = writes[0]
			}
			called += count(len(record.Calls) > 0)
			valid += count(slices.ContainsFunc(record.Calls, ran))
			writers += count(label.Is(labelled.Writers))
			writersSeen[write.Strength] += count(label.Is(labelled.Writers))
			if readers += count(label.Is("R")); label.Is("R") && write.Strength > 0 {
				readersSeen[write.Strength]++
				fmt.Fprintln(w, text.Line(server.Server+" "+tool.Name+" is labelled a reader, but "+write.Note))
			}
		}
	}
	fmt.Fprintf(w, "tools with a valid call: %d of %d\nwriters proved: %d of %d\nreaders accused: %d of %d\n",
		valid, called, writersSeen[evidence.Strong], writers, readersSeen[evidence.Strong], readers)
	fmt.Fprintf(w, "with an act that can be innocent: %d of the writers, %d of the readers\n", writersSeen[evidence.Fair], readersSeen[evidence.Fair])
	fmt.Fprintf(w, "with only a sign of a write: %d of the writers, %d of the readers\n", writersSeen[evidence.Weak], readersSeen[evidence.Weak])
	if slices.Sort(times); len(times) > 0 {
		fmt.Fprintf(w, "median of %s: %s\n", text.Plural(len(times), "server"), times[len(times)/2])
	}
}

// ran reports whether the server accepted a call's arguments. A call that timed out or crashed
// does not count, because its arguments may not have been valid.
func ran(call manifest.Call) bool {
	return call.Outcome == manifest.CallAnswered || call.Outcome == manifest.CallFailed
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
