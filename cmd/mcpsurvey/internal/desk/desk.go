// Package desk is where a publisher decides on a run's findings. It writes each
// decision into the corpus, so that it lasts, and into the run, so that it counts now.
package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/opinion"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Options say how to open a run.
type Options struct {
	// Corpus takes the place of the file that the run was scanned from.
	Corpus string
	// Write locks the run, so that decisions and opinions can be stored.
	Write bool
}

// Desk is an open run.
type Desk struct {
	*survey.Inputs
	// CorpusFile is where decisions go. It is empty if the run was not scanned from a corpus.
	CorpusFile string

	writer *runs.Writer
	// changed says that the run's reports are behind its record.
	changed bool
}

// Open loads a run. A corpus that is named brings its corrections.
func Open(path string, o Options) (*Desk, error) {
	d := &Desk{}
	run, err := runs.Open(path)
	if err == nil && o.Write {
		if d.writer, err = runs.Reopen(path); err == nil {
			run = &d.writer.Run
		}
	}
	if err == nil {
		d.Inputs, err = survey.FromRun(run)
	}
	if err == nil && o.Corpus != "" {
		var c *corpus.Corpus
		if c, err = corpus.Load(o.Corpus, corpus.Options{}); err == nil {
			d.UseCorpus(c)
		}
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	d.CorpusFile = cmp.Or(o.Corpus, d.Settings.Path(d.Settings.Corpus))
	return d, nil
}

// Close releases the run.
func (d *Desk) Close() {
	if d.writer != nil {
		_ = d.writer.Close() // Only the lock is left, and exiting frees that too.
	}
}

// Queue lists what awaits a decision, or only what the run before did not have.
func (d *Desk) Queue(ctx context.Context, onlyNew bool) ([]triage.Item, error) {
	_, items, err := d.grade(ctx)
	return slices.DeleteFunc(items, func(item triage.Item) bool { return onlyNew && !item.New }), err
}

func (d *Desk) grade(ctx context.Context) (*grading.Survey, []triage.Item, error) {
	grader, err := d.Grader()
	if err != nil {
		return nil, nil, err
	}
	now, err := grader.SurveyContext(ctx, grading.Run{}, d.Captures)
	if err != nil {
		return nil, nil, err
	}
	before, err := grader.SurveyContext(ctx, grading.Run{}, d.Previous)
	if err != nil {
		return nil, nil, err
	}
	o := triage.Options{Servers: now.Servers, Previous: before.Servers, Opinions: d.Opinions}
	for _, name := range d.Settled {
		if _, first := slices.BinarySearch(d.FirstCaptured, name); !first && len(d.Compared) > 0 {
			o.Unchanged = append(o.Unchanged, name)
		}
	}
	return now, triage.Queue(o), nil
}

// record writes all of the edits or none. The corpus goes first: if the run then
// cannot be written, report --corpus catches it up.
func (d *Desk) record(edits []corpus.CorrectionEdit) error {
	if d.CorpusFile == "" {
		d.Corrections = edited(d.Corrections, edits)
	} else if err := d.writeCorpus(edits); err != nil {
		return err
	}
	d.changed = true
	return d.SaveRecord(d.writer)
}

func edited(corrections []facts.Correction, edits []corpus.CorrectionEdit) []facts.Correction {
	corrections = slices.Clone(corrections)
	for _, edit := range edits {
		c := edit.Correction
		corrections = append(slices.DeleteFunc(corrections, func(old facts.Correction) bool {
			sameFinding := old.Server == c.Server && old.Fingerprint == c.Fingerprint && old.ToolHash == c.ToolHash
			return sameFinding || edit.Replaces != nil && old == *edit.Replaces
		}), c)
	}
	return corrections
}

func (d *Desk) writeCorpus(edits []corpus.CorrectionEdit) error {
	data, err := os.ReadFile(d.CorpusFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s, which the run was scanned from, is not there; name the corpus with --corpus", d.CorpusFile)
	} else if err != nil {
		return err
	}
	for _, edit := range edits {
		if data, err = corpus.SetCorrection(d.CorpusFile, data, edit); err != nil {
			return err
		}
	}
	c, err := corpus.Parse(d.CorpusFile, data, corpus.Options{})
	if err != nil {
		return err
	}
	err = runs.WriteFile(d.CorpusFile, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err == nil {
		d.UseCorpus(c)
	}
	return err
}

// Ask gets second opinions on the queue, and keeps those that came even if it fails.
func (d *Desk) Ask(ctx context.Context, onlyNew bool, o opinion.Options) (opinion.Result, error) {
	items, err := d.Queue(ctx, onlyNew)
	if err != nil {
		return opinion.Result{}, err
	}
	var tools []*grading.Tool
	for i := range items {
		tools = append(tools, items[i].Tool)
	}
	o.Known = d.Opinions
	result, err := opinion.Ask(ctx, tools, o)
	if len(result.Opinions) == 0 {
		return result, err
	}
	d.AddOpinions(result.Opinions)
	d.changed = true
	return result, errors.Join(err, d.SaveRecord(d.writer))
}

// UpdateReports rewrites the run's reports if anything was stored. Ctrl-C does
// not stop it, since the reports would then contradict the record.
func (d *Desk) UpdateReports(ctx context.Context) error {
	if !d.changed {
		return nil
	}
	d.changed = false
	_, err := d.WriteReports(context.WithoutCancel(ctx), d.writer)
	return err
}
