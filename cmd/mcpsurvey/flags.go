package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// parsed is a flag that checks its value as it is set, so that a bad one stops
// the command before it has done anything.
type parsed[T any] struct {
	value *T
	kind  string
	parse func(string) (T, error)
}

func (p parsed[T]) Type() string { return p.kind }

func (p parsed[T]) String() string { return fmt.Sprint(*p.value) }

func (p parsed[T]) Set(s string) error {
	value, err := p.parse(s)
	if err == nil {
		*p.value = value
	}
	return err
}

// choiceFlag adds a flag whose value must be one of options. The default is whatever value
// points to now.
func choiceFlag[T ~string](flags *pflag.FlagSet, value *T, name, usage string, options ...T) {
	var words []string
	for _, option := range options {
		words = append(words, string(option))
	}
	flags.Var(parsed[T]{value, strings.Join(words, "|"), func(s string) (T, error) {
		if s = strings.ToLower(s); !slices.Contains(words, s) {
			return "", fmt.Errorf("choose from %s", strings.Join(words, ", "))
		}
		return T(s), nil
	}}, name, usage)
}

// singleFlag adds a text flag that refuses a second, different value, which would otherwise
// silently take the place of the first.
func singleFlag(flags *pflag.FlagSet, value *string, name, usage string) {
	flags.Var(parsed[string]{value, "string", func(s string) (string, error) {
		if *value != "" && *value != s {
			return "", errors.New("it was already given with another value; use one command for each")
		}
		return s, nil
	}}, name, usage)
}

// countFlag adds a flag that takes a whole number from 1 up. The value stays 0 if the flag is
// not given.
func countFlag(flags *pflag.FlagSet, value *int, name, usage string) {
	flags.Var(parsed[int]{value, "N", func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < 1 {
			return 0, errors.New("give a whole number from 1 up")
		}
		return n, nil
	}}, name, usage)
}

// timeoutFlag adds --timeout. A number without a unit is read as seconds.
func timeoutFlag(flags *pflag.FlagSet, value *time.Duration, usage string) {
	flags.Var(parsed[time.Duration]{value, "DURATION", func(s string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(s, 64); err == nil {
			s += "s"
		}
		d, err := time.ParseDuration(s)
		if err != nil || d <= 0 {
			return 0, errors.New("give a duration such as 30s or 2m")
		}
		return d, nil
	}}, "timeout", usage)
	flags.Lookup("timeout").DefValue = ""
}

func sandboxFlag(flags *pflag.FlagSet, value *string) {
	*value = "auto"
	choiceFlag(flags, value, "sandbox", "isolate launched servers: as far as possible, fully or not at all", "auto", "require", "off")
}

func vocabularyFlag(flags *pflag.FlagSet, files *[]string) {
	flags.StringArrayVar(files, "vocabulary", nil, "add the words in this TOML `FILE` to the vocabulary (repeatable)")
}

// observeFlags adds --observe and --observe-tool. Giving --observe-tool turns on observing
// too.
func observeFlags(flags *pflag.FlagSet, observe *bool, tools *[]string) {
	flags.BoolVar(observe, "observe", false, "call the tools whose hints lower risk, in the sealed sandbox, to prove false hints")
	flags.StringArrayVar(tools, "observe-tool", nil, "as --observe, but call only the tool with this `NAME` (repeatable)")
}
