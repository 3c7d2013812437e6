package decide

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
)

// Person is whoever steps through a queue. If a method returns io.EOF, the person has quit.
type Person interface {
	Show(items []triage.Item) error
	// Key waits for one key, and Line for a line of text.
	Key(prompt string) (rune, error)
	Line(prompt string) (string, error)
}

// Step asks for a decision on each item, saves each one as it is made, and returns those that it saved.
func (s *Session) Step(ctx context.Context, items []triage.Item, p Person) (written []facts.Correction, err error) {
	groups := triage.Groups(items)
	if s.options.ThisServer {
		// No decision will cover an identical tool, so each one has to be shown.
		groups = slices.Collect(slices.Chunk(items, 1))
	}
	done, total := 0, len(slices.Concat(groups...))
	for _, group := range groups {
		for len(group) > 0 {
			q := question{Session: s, person: p, items: group[:1], rest: group[1:]}
			decided, err := q.ask(ctx, fmt.Sprintf("[%d/%d] ", done+1, total))
			if written = append(written, decided...); errors.Is(err, io.EOF) {
				return written, nil
			} else if err != nil {
				return written, err
			}
			done, group = done+len(q.items), q.rest
		}
	}
	return written, nil
}

// A question asks a person for one decision, which covers all its items.
type question struct {
	*Session
	person Person
	// rest are the later items of the group, which the person may add to the question.
	items, rest []triage.Item
	remarks     Remarks
}

// ask asks until the person decides, skips or quits.
func (q *question) ask(ctx context.Context, position string) ([]facts.Correction, error) {
	if err := q.person.Show(q.items); err != nil {
		return nil, err
	}
	for {
		key, err := q.person.Key(position + q.choices() + ", r give a reason first, s skip, q quit: ")
		var decide func() ([]facts.Correction, error)
		switch {
		case err != nil:
		case key == 'q':
			return nil, io.EOF
		case key == 's':
			return nil, nil
		case key == 'r':
			q.remarks.Reason, err = q.person.Line("Reason: ")
		case key == 'g' && len(q.rest) > 0:
			err = q.person.Show(q.rest)
			q.items, q.rest = slices.Concat(q.items, q.rest), nil
		case q.hasFinding():
			decide = q.onFindings(ctx, key)
		default:
			decide, err = q.onTool(ctx, key)
		}
		if err != nil {
			return nil, err
		} else if decide == nil {
			continue
		}
		written, err := decide()
		if errors.Is(err, errNoReason) {
			if q.remarks.Reason, err = q.person.Line("Reason, which is published (none goes back): "); err != nil {
				return nil, err
			}
			written, err = decide()
		}
		if !errors.Is(err, errNoReason) {
			return written, err
		}
	}
}

func (q *question) hasFinding() bool { return q.items[0].Rule != "" }

func (q *question) choices() string {
	switch {
	case !q.hasFinding():
		return "a accept, f a hint is false"
	case len(q.items) > 1:
		return fmt.Sprintf("c confirm all %d, w withdraw them all", len(q.items))
	case len(q.rest) > 0:
		return fmt.Sprintf("c confirm, w withdraw, g decide it with the %d more of its group", len(q.rest))
	}
	return "c confirm, w withdraw"
}

// onFindings returns the action for a key, or nil if the key has none. The action covers
// only the contents of the tools that the person was shown.
func (q *question) onFindings(ctx context.Context, key rune) func() ([]facts.Correction, error) {
	decision, known := map[rune]facts.Decision{'c': facts.Confirmed, 'w': facts.Withdrawn}[key]
	if !known {
		return nil
	}
	var fingerprints, hashes []string
	for i := range q.items {
		fingerprints, hashes = append(fingerprints, q.items[i].Fingerprint), append(hashes, q.items[i].ToolHash)
	}
	return func() ([]facts.Correction, error) {
		return q.decide(ctx, decision, fingerprints, func(t target) bool { return slices.Contains(hashes, t.toolHash) }, q.remarks)
	}
}

// onTool is onFindings for a drawn tool that has no finding. For a false hint, it asks what
// the tool does, and offers only the answers that its hints deny.
func (q *question) onTool(ctx context.Context, key rune) (func() ([]facts.Correction, error), error) {
	item := &q.items[0]
	name := item.Server + "/" + item.Name
	if key == 'a' {
		return func() ([]facts.Correction, error) { return q.accept(ctx, []string{name}, item.ToolHash, q.remarks) }, nil
	} else if key != 'f' {
		return nil, nil
	}
	hints, prompt, answers := item.Tool.Declared.Effective(), "What does it do? ", map[rune][2]string{}
	offer := func(denied bool, key rune, words, effect, reach string) {
		if denied {
			prompt, answers[key] = fmt.Sprintf("%s%c %s, ", prompt, key, words), [2]string{effect, reach}
		}
	}
	offer(hints.ReadOnly, 'a', "adds", "additive", "")
	offer(hints.ReadOnly, 's', "sends", "send", "")
	offer(hints.ReadOnly, 'm', "modifies", "modify", "")
	offer(hints.ReadOnly || !hints.Destructive, 'd', "destroys", "destructive", "")
	offer(hints.ReadOnly || !hints.Destructive, 'e', "executes", "execute", "")
	offer(!hints.OpenWorld, 'o', "reaches the open world", "", "open")
	key, err := q.person.Key(prompt + "any other key goes back: ")
	answer, known := answers[key]
	if err != nil || !known {
		return nil, err
	}
	return func() ([]facts.Correction, error) {
		return q.add(ctx, name, item.ToolHash, answer[0], answer[1], q.remarks)
	}, nil
}
