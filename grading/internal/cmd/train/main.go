// Command train rebuilds the embedded model from labelled manifests.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
)

func main() {
	var files labelled.Files
	flag.StringVar(&files.Labels, "labels", "", "a tab-separated `file` of server, tool, effect and reach")
	flag.StringVar(&files.Sources, "sources", "", "a `file` that groups the servers by vendor")
	out := flag.String("o", "", "write the model to this `file`")
	flag.Parse()
	files.Manifests = flag.Args()
	if err := train(files, *out); err != nil {
		fmt.Fprintln(os.Stderr, "train:", text.Visible(err.Error()))
		os.Exit(1)
	}
}

func train(files labelled.Files, out string) error {
	if files.Labels == "" || out == "" || len(files.Manifests) == 0 {
		return errors.New("usage: train -labels FILE [-sources FILE] -o FILE MANIFESTS... (folders or runs)")
	}
	servers, err := labelled.Read(files)
	if err != nil {
		return err
	}
	examples, err := labelled.Examples(servers)
	if err != nil {
		return err
	}
	return os.WriteFile(out, model.Train(examples).File(), 0o666)
}
