package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] (-- COMMAND... | --http URL)",
		Short: "Capture and grade one live server",
		Long: `Capture and grade one server, as a gate for CI. A command runs in the sandbox:
it sees the current folder, has no network, and gets only the variables that
--env names. It exits 1 on a high or critical finding unless told otherwise.`,
		Example: `  mcpsurvey check -- node dist/server.js
  mcpsurvey check --env API_TOKEN --capture tools.json -- npx -y my-server@1.2.0
  mcpsurvey check --http http://localhost:3000/mcp --format sarif -o hints.sarif`,
	}
	t, out, g := targetFlags(cmd), surveyOutputFlags(cmd), gateFlags(cmd, grading.High)
	var captureFile string
	var vocabulary, observeTools []string
	var observe bool
	observeFlags(cmd.Flags(), &observe, &observeTools)
	ask := addDirectAskFlags(cmd, t)
	cmd.Flags().Var(parsed[string]{&captureFile, "FILE", outputPath}, "capture", "save the capture in this file, to grade or diff later")
	vocabularyFlag(cmd.Flags(), &vocabulary)
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		if t.Command = command; len(command) == 0 && t.URL == "" {
			return errors.New("name a server: mcpsurvey check -- COMMAND, or mcpsurvey check --http URL")
		}
		record := &runs.Record{}
		err := errors.Join(ask.check(cmd), g.open(), survey.UseVocabulary(record, vocabulary))
		if err == nil && (observe || len(observeTools) > 0) {
			t.options.Observe, err = survey.ObserveOptions(record, observeTools)
		}
		if err != nil {
			return err
		}
		capture, err := a.capture(t)
		// An interrupted capture must not replace a good one.
		if err = cmp.Or(err, a.ctx.Err()); err == nil && captureFile != "" {
			capture, err = saveCapture(captureFile, capture)
		}
		if err == nil {
			err = a.askDirectly(ask, record, capture)
		}
		if err != nil {
			return err
		}
		record.Baseline = g.accepted()
		if capture.Status != manifest.OK {
			// The advice in a failed capture names keys of the corpus file, but check takes
			// flags and reads no corpus.
			defer a.log.note("With check, the settings are flags: --env, --header, --mount, --network, --allow-private and --timeout.")
		}
		return a.gradeAndConclude(survey.Of(record, capture), nil, g, out)
	}
	return cmd
}

// saveCapture writes a capture to a file and reads it back. The copy that it returns knows the
// line of each tool, which SARIF output needs.
func saveCapture(file string, capture *manifest.Manifest) (*manifest.Manifest, error) {
	data, err := capture.Encode()
	if err == nil {
		err = writeBytes(file, data)
	}
	if err != nil {
		return nil, err
	}
	return manifest.Parse(file, data)
}
