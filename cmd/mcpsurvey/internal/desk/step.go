package desk

import (
	"errors"
	"fmt"
	"io"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
)

// Person is whoever steps through a queue. An answer of io.EOF ends the session.
type Person interface {
	Show(item triage.Item) error
	// Key waits for one key, and Line for a line of text.
	Key(prompt string) (rune, error)
	Line(prompt string) (string, error)
}

// Step asks for a decision on each item, and stores each as it is made. It returns those that were.
func (d *Desk) Step(items []triage.Item, p Person) (written []facts.Correction, err error) {
	for i := range items {
		if err := p.Show(items[i]); err != nil {
			return written, err
		}
		edits, err := ask(p, subjectOf(&items[i]), fmt.Sprintf("[%d/%d] ", i+1, len(items)))
		switch {
		case errors.Is(err, io.EOF):
			return written, nil
		case err != nil:
			return written, err
		case len(edits) == 0:
			continue
		}
		decided, err := d.apply(edits)
		if written = append(written, decided...); err != nil {
			return written, err
		}
	}
	return written, nil
}

// ask returns no edit for an item that is skipped.
func ask(p Person, s subject, place string) ([]corpus.CorrectionEdit, error) {
	var r Remarks
	for {
		key, err := p.Key(place + "c confirm, w withdraw, r give a reason first, s skip, q quit: ")
		if err != nil {
			return nil, err
		}
		switch key {
		case 'q':
			return nil, io.EOF
		case 's':
			return nil, nil
		case 'r':
			if r.Reason, err = p.Line("Reason: "); err != nil {
				return nil, err
			}
		case 'c', 'w':
			decision := map[rune]facts.Decision{'c': facts.Confirmed, 'w': facts.Withdrawn}[key]
			edit, err := s.decide(decision, r)
			if errors.Is(err, errNoReason) {
				if r.Reason, err = p.Line("Reason, which is published (none goes back): "); err != nil {
					return nil, err
				}
				edit, err = s.decide(decision, r)
			}
			if err == nil {
				return []corpus.CorrectionEdit{edit}, nil
			}
		}
	}
}
