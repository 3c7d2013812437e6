package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode"

	"golang.org/x/term"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/report"
)

// keyboard reads the keys and lines that a person types during triage --step.
type keyboard struct {
	*app
	out   *output
	fd    int
	typed *bufio.Reader
}

func (a *app) keyboard(out *output) (*keyboard, error) {
	file, ok := a.stdin.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return nil, errors.New("--step needs a terminal; in a script, use --confirm and --withdraw")
	}
	return &keyboard{a, out, int(file.Fd()), bufio.NewReader(file)}, nil
}

func (k *keyboard) Show(items []triage.Item) error {
	return k.print(k.out, func(w io.Writer, o report.Options) error { return report.Queue(w, items, o) })
}

func (k *keyboard) Key(prompt string) (rune, error) {
	const ctrlC, ctrlD, escape = 3, 4, 27
	usual, err := term.MakeRaw(k.fd)
	if err != nil {
		return 0, err
	}
	fmt.Fprint(k.log.out, prompt)
	key, err := survey.Interruptible(k.ctx, func() (rune, error) {
		key, _, err := k.typed.ReadRune()
		if key == escape {
			// An arrow key sends an escape and then a letter. The letter is discarded, so that
			// it is not taken for a decision.
			_, err = k.typed.Discard(k.typed.Buffered())
		}
		return key, err
	})
	err = errors.Join(err, term.Restore(k.fd, usual))
	if key = unicode.ToLower(key); unicode.IsLetter(key) {
		fmt.Fprintf(k.log.out, "%c", key)
	}
	fmt.Fprintln(k.log.out)
	switch key {
	case ctrlC:
		return 0, exitf(exitInterrupted, "interrupted; the decisions so far are kept")
	case ctrlD:
		return 0, io.EOF
	}
	return key, err
}

func (k *keyboard) Line(prompt string) (string, error) {
	fmt.Fprint(k.log.out, prompt)
	return survey.Interruptible(k.ctx, func() (string, error) {
		// A line may end in a carriage return, because text typed before the prompt appeared
		// was read in raw mode.
		var line []byte
		for {
			b, err := k.typed.ReadByte()
			if err != nil || b == '\r' || b == '\n' {
				return string(line), err
			}
			line = append(line, b)
		}
	})
}
