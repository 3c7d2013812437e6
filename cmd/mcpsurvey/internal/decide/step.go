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

// A Person is shown findings one at a time and decides on them. If a method returns io.EOF,
// the person has quit.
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
	// rest are the later findings with the same cause, which the person may choose to decide
	// together with items.
	items, rest []triage.Item
}

// ask asks until the person decides, skips or quits.
func (q *question) ask(ctx context.Context, position string) ([]facts.Correction, error) {
	if err := q.person.Show(q.items); err != nil {
		return nil, err
	}
	var reason string
	for {
		key, err := q.person.Key(position + q.choices() + ", r give a reason first, s skip, q quit: ")
		var c Choice
		switch {
		case err != nil:
		case key == 'q':
			return nil, io.EOF
		case key == 's':
			return nil, nil
		case key == 'r':
			reason, err = q.person.Line("Reason: ")
		case key == 'g' && len(q.rest) > 0:
			err = q.person.Show(q.rest)
			q.items, q.rest = slices.Concat(q.items, q.rest), nil
		case q.hasFinding():
			c = q.onFindings(key)
		default:
			c, err = q.onTool(key)
		}
		if err != nil {
			return nil, err
		} else if c.Decision == "" {
			continue
		}
		c.Reason = reason
		for i := range q.items {
			c.shown = append(c.shown, q.items[i].ToolHash)
		}
		written, err := q.Decide(ctx, c)
		if errors.Is(err, errNoReason) {
			if c.Reason, err = q.person.Line("Reason, which is published (none goes back): "); err != nil {
				return nil, err
			}
			written, err = q.Decide(ctx, c)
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

// onFindings returns the choice that a key makes. It has no decision if the key means nothing.
func (q *question) onFindings(key rune) Choice {
	c := Choice{Decision: map[rune]facts.Decision{'c': facts.Confirmed, 'w': facts.Withdrawn}[key]}
	for i := range q.items {
		c.Subjects = append(c.Subjects, q.items[i].Fingerprint)
	}
	return c
}

// onTool returns the choice that a key makes for a randomly sampled tool with no finding. If
// the person says that a hint is false, it asks what the tool does, and offers only the
// answers that contradict the tool's hints.
func (q *question) onTool(key rune) (Choice, error) {
	item := &q.items[0]
	subjects := []string{item.Server + "/" + item.Name}
	if key == 'a' {
		return Choice{Decision: facts.Accepted, Subjects: subjects}, nil
	} else if key != 'f' {
		return Choice{}, nil
	}
	hints, prompt, answers := item.Tool.Declared.Effective(), "What does it do? ", map[rune]Choice{}
	offer := func(denied bool, key rune, words, effect, reach string) {
		if denied {
			prompt += fmt.Sprintf("%c %s, ", key, words)
			answers[key] = Choice{Decision: facts.Added, Subjects: subjects, Effect: effect, Reach: reach}
		}
	}
	offer(hints.ReadOnly, 'a', "adds", "additive", "")
	offer(hints.ReadOnly, 's', "sends", "send", "")
	offer(hints.ReadOnly, 'm', "modifies", "modify", "")
	offer(hints.ReadOnly || !hints.Destructive, 'd', "destroys", "destructive", "")
	offer(hints.ReadOnly || !hints.Destructive, 'e', "executes", "execute", "")
	offer(!hints.OpenWorld, 'o', "reaches the open world", "", "open")
	key, err := q.person.Key(prompt + "any other key goes back: ")
	return answers[key], err
}
