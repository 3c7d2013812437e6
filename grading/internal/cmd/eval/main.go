// Command eval measures grading against labelled tools, by the method that
// docs/accuracy.md describes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
)

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "eval:", text.Visible(err.Error()))
		os.Exit(1)
	}
}

type options struct {
	files              labelled.Files
	vocabulary, misses string
	golden             string
	folds              int
	update, enforce    bool
	// These are for replaying a language model's answers.
	answers, sourceLabels, sourceLabelled string
}

func run(args []string, stdout, stderr io.Writer) error {
	var o options
	flags := flag.NewFlagSet("eval", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.files.Labels, "labels", "", "a tab-separated `file` of server, tool, effect and reach")
	flags.StringVar(&o.files.Sources, "sources", "", "a `file` that groups the servers by vendor")
	flags.StringVar(&o.vocabulary, "vocabulary", "", "a vocabulary `file` to add to the built-in one")
	flags.StringVar(&o.misses, "misses", "", "list the misses of the measures whose names hold this `text`")
	flags.StringVar(&o.golden, "golden", "", "list the verdicts that differ from this `file`'s")
	flags.StringVar(&o.answers, "answers", "", "replay this `file` of a qualified language model's answers")
	flags.StringVar(&o.sourceLabelled, "source-labelled", "", "with -answers, a `folder` of further manifests, which no model is trained on")
	flags.StringVar(&o.sourceLabels, "source-labels", "", "the `file` of labels for -source-labelled")
	flags.IntVar(&o.folds, "folds", 0, "cross-validate by vendor in `N` folds, in place of using the built-in model")
	flags.BoolVar(&o.update, "update", false, "rewrite the golden file")
	flags.BoolVar(&o.enforce, "enforce", false, "fail if a measure is outside its limit or a verdict has moved")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if o.files.Manifests = flags.Args(); o.files.Labels == "" || flags.NArg() == 0 {
		return errors.New("usage: eval -labels FILE [flags] MANIFESTS... (folders or runs)")
	}
	all, replayed, err := o.measure()
	if err != nil {
		return err
	}
	return o.report(stdout, all, replayed)
}

// measure grades each labelled tool. If a language model's stored answers were given, it also
// returns the lines of the tables that show their effect.
func (o *options) measure() (all []trial, replayed []string, err error) {
	var extra grading.Options
	if o.vocabulary != "" {
		data, err := os.ReadFile(o.vocabulary)
		if err != nil {
			return nil, nil, err
		}
		extra.Vocabulary = []grading.Vocabulary{{Name: o.vocabulary, TOML: string(data)}}
	}
	grader, err := grading.New(extra)
	if err != nil {
		return nil, nil, err
	}
	servers, err := labelled.Read(o.files)
	if err != nil {
		return nil, nil, err
	}
	folds := []*model.Model{model.BuiltIn()}
	if o.folds > 1 {
		if folds, err = foldModels(servers, o.folds); err != nil {
			return nil, nil, err
		}
	}
	for _, server := range servers {
		some, err := trials(grader.WithModel(folds[foldOf(server.Vendor, len(folds))]), server)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, some...)
	}
	if o.answers != "" {
		replayed, err = o.replays(extra, servers, folds)
	}
	return all, replayed, err
}

func (o *options) report(stdout io.Writer, all []trial, replayed []string) error {
	var details, table, failures []string
	if o.update {
		if err := writeGolden(o.golden, all); err != nil {
			return err
		}
	} else if o.golden != "" {
		var err error
		if details, err = moved(o.golden, all); err != nil {
			return err
		}
		if len(details) > 0 {
			failures = append(failures, text.Plural(len(details), "verdict")+" moved; if that is meant, run make eval UPDATE=1")
		}
	}
	for _, m := range measures() {
		r := take(m, all)
		if table = append(table, r.String()); r.isWorseThan(m.limit) {
			failures = append(failures, m.name+" is outside its limit")
		}
		if o.misses != "" && strings.Contains(m.name, o.misses) {
			for _, t := range r.misses {
				details = append(details, m.name+": "+t.String())
			}
		}
	}
	if _, err := fmt.Fprintln(stdout, strings.Join(slices.Concat(details, table, replayed), "\n")); err != nil {
		return err
	}
	if o.enforce && len(failures) > 0 {
		return errors.New(strings.Join(failures, "; "))
	}
	return nil
}
