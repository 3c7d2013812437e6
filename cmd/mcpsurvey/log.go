package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// logger writes progress, warnings and errors, either as lines for people or as one JSON
// object per line for schedulers. Messages may quote a server, so they are untrusted text.
type logger struct {
	out    io.Writer
	format string
	bar    *progressbar.ProgressBar
}

func (l *logger) note(format string, args ...any) {
	l.write(slog.LevelInfo, "", fmt.Sprintf(format, args...))
}

func (l *logger) warn(format string, args ...any) {
	l.write(slog.LevelWarn, "warning: ", fmt.Sprintf(format, args...))
}

func (l *logger) fail(err error) {
	l.write(slog.LevelError, "mcpsurvey: ", strings.TrimSpace(err.Error()))
}

func (l *logger) write(level slog.Level, prefix, message string, attrs ...slog.Attr) {
	message = text.Visible(message)
	if l.format == "json" {
		slog.New(slog.NewJSONHandler(l.out, nil)).LogAttrs(context.Background(), level, message, attrs...)
		return
	}
	if l.bar != nil {
		_ = l.bar.Clear() // The next event draws the bar again.
	}
	fmt.Fprintln(l.out, text.Inert(prefix+message))
}

// count reports the progress of work that tells only how many items are done.
func (l *logger) count(activity string, done, total int) {
	if l.bar != nil {
		l.drawBar(activity, done, total)
	} else if total > 0 {
		l.write(slog.LevelInfo, fmt.Sprintf("[%d/%d] ", done, total), activity, slog.Int("done", done), slog.Int("total", total))
	}
}

// startBar starts a progress bar if the output is a terminal, and returns a function that
// removes it.
func (l *logger) startBar() (end func()) {
	if _, isTerminal := terminalWidth(l.out); isTerminal && l.format == "text" {
		l.bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(l.out), progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return func() {
		if l.bar != nil {
			_ = l.bar.Clear() // A failure to draw the bar does no harm.
			l.bar = nil
		}
	}
}

func (l *logger) drawBar(activity string, done, total int) {
	if l.bar != nil && total > 0 {
		l.bar.ChangeMax(total)
		l.bar.Describe(text.Clip(text.Line(activity), 36))
		_ = l.bar.Set(done) // A failure to draw the bar does no harm.
	}
}

func (l *logger) event(e scan.Event) {
	name := text.Line(e.Server + " " + e.Version)
	attrs := []slog.Attr{slog.String("event", e.Kind), slog.String("server", text.Line(e.Server)), slog.String("version", text.Line(e.Version))}
	switch {
	case e.Kind == "warning":
		l.warn("%s", e.Message)
	case e.Kind == "finished":
		c := e.Capture
		attrs = append(attrs, slog.String("status", string(c.Status)), slog.Int("tools", len(c.Tools)), slog.Bool("reused", c.Reused),
			slog.Int64("duration_ms", c.Timings.Total), slog.Int("done", e.Done), slog.Int("total", e.Total), slog.String("error", text.Line(c.Error)))
		// While a progress bar is shown, only failures get a line. Cancelled captures get
		// none, so that Ctrl-C does not scroll the failures away.
		if l.format == "json" || c.Status != manifest.Cancelled && (l.bar == nil || c.Status != manifest.OK) {
			l.write(slog.LevelInfo, fmt.Sprintf("[%d/%d] ", e.Done, e.Total), name+": "+outcome(c), attrs...)
		}
		l.captureNotes(c)
	case l.format == "json" || l.bar == nil && e.Kind == "installing":
		l.write(slog.LevelInfo, "", e.Kind+" "+name, attrs...)
	}
	l.drawBar(e.Kind+" "+name, e.Done, e.Total)
}

// captureNotes tells the user how to make a server start at the first try, and warns if its
// tool list looks short.
func (l *logger) captureNotes(c *manifest.Manifest) {
	if len(c.CorpusLines) > 0 {
		l.note("%s started once it was given more. To start it so from now on, put this in its corpus entry:\n  %s",
			text.Line(c.Server), strings.Join(c.CorpusLines, "\n  "))
	}
	if c.FreshInstallError != "" {
		l.warn("%s is broken on a fresh install, so it was given the dependencies of its release day: %s", text.Line(c.Server), text.Line(c.FreshInstallError))
	}
	if slices.Contains(c.Quirks, manifest.MaybePartial) {
		l.warn("the tool list of %s is %s. %s", text.Line(c.Server), manifest.MaybePartial, text.Line(strings.Join(c.PartialReasons, " ")))
	}
	if c.Observation != nil && c.Observation.Skipped != "" {
		l.warn("%s was not observed: %s", text.Line(c.Server), text.Line(c.Observation.Skipped))
	}
	if c.Code != nil {
		l.missingCode(c.Server, c.Code)
	}
}

// missingCode says which of a server's tools had no code found for them, and which source
// files were not read.
func (l *logger) missingCode(server string, code *manifest.Code) {
	if code.Skipped != "" {
		l.note("The code of %s was not read: %s.", text.Line(server), text.Line(code.Skipped))
	}
	missing := slices.DeleteFunc(slices.Clone(code.Tools), func(t manifest.ToolCode) bool { return t.Missing == "" })
	if len(missing) == 0 {
		return
	}
	l.warn("no code was found for %d of the %d tools of %s whose hints lower risk, such as %s: %s",
		len(missing), len(code.Tools), text.Line(server), text.Line(missing[0].Name), text.Line(missing[0].Missing))
	if len(code.Unread) > 0 {
		l.warn("%s has source that could not be read, such as %s", text.Line(server), text.Line(code.Unread[0]))
	}
}

func outcome(c *manifest.Manifest) string {
	result := string(c.Status)
	if c.Status == manifest.OK {
		result += ", " + text.Plural(len(c.Tools), "tool")
	}
	if c.Reused {
		return result + " (reused)"
	}
	return fmt.Sprintf("%s (%.1fs)", result, float64(c.Timings.Total)/1000)
}
