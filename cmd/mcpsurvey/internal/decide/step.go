package decide

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
)

// Person is whoever steps through a queue. If a method returns io.EOF, the person has quit.
type Person interface {
	Show(item triage.Item) error
	// Key waits for one key, and Line for a line of text.
	Key(prompt string) (rune, error)
	Line(prompt string) (string, error)
}

// Step asks for a decision on each item, saves each one as it is made, and returns those that it saved.
func (s *Session) Step(ctx context.Context, items []triage.Item, p Person) (written []facts.Correction, err error) {
	for i := range items {
		if err := p.Show(items[i]); err != nil {
			return written, err
		}
		decided, err := s.askPerson(ctx, p, &items[i], fmt.Sprintf("[%d/%d] ", i+1, len(items)))
		if written = append(written, decided...); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return written, err
		}
	}
	return written, nil
}

// askPerson asks until the person decides on the item, skips it or quits.
func (s *Session) askPerson(ctx context.Context, p Person, item *triage.Item, position string) ([]facts.Correction, error) {
	var r Remarks
	for {
		key, err := p.Key(position + "c confirm, w withdraw, r give a reason first, s skip, q quit: ")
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
			written, err := s.decide(ctx, decision, []string{item.Fingerprint}, item.ToolHash, r)
			if errors.Is(err, errNoReason) {
				if r.Reason, err = p.Line("Reason, which is published (none goes back): "); err != nil {
					return nil, err
				}
				written, err = s.decide(ctx, decision, []string{item.Fingerprint}, item.ToolHash, r)
			}
			if !errors.Is(err, errNoReason) {
				return written, err
			}
		}
	}
}
