package main

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
)

const (
	exitGate        = 1
	exitInput       = 2
	exitCapture     = 3
	exitScanner     = 4
	exitInterrupted = 130
)

// exitError is an error that knows its exit code.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func exitf(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

// exitCode gives the exit code for an error. An error of no known kind counts as bad input.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if known, ok := errors.AsType[exitError](err); ok {
		return known.code
	}
	ours := []error{survey.ErrReports, survey.ErrInternal, syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EIO, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}
	if slices.ContainsFunc(ours, func(cause error) bool { return errors.Is(err, cause) }) {
		return exitScanner
	}
	return exitInput
}
