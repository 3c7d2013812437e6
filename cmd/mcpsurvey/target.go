package main

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// target is one live server, named on the command line.
type target struct {
	corpus.Target
	options scan.Options
	timeout time.Duration
}

func targetFlags(cmd *cobra.Command) *target {
	t, flags := &target{}, cmd.Flags()
	flags.StringVar(&t.URL, "http", "", "capture the server at this `URL`; with a command, the URL where that listens")
	flags.StringArrayVar(&t.Env, "env", nil, "give the server this variable, as `KEY[=VALUE]` (repeatable)")
	flags.StringArrayVar(&t.Headers, "header", nil, "send this header, as `'Name: value'` (repeatable)")
	flags.StringArrayVar(&t.Mounts, "mount", nil, "let the server read this `PATH` too (repeatable)")
	flags.BoolVar(&t.Network, "network", false, "let a launched server use the network")
	flags.BoolVar(&t.options.AllowPrivate, "allow-private", false, "allow a URL on a private address; one typed as loopback always is")
	flags.StringVar(&t.Name, "name", "", "the server's `NAME` in reports and fingerprints (default: what it calls itself)")
	sandboxFlag(flags, &t.options.Sandbox)
	timeoutFlag(flags, &t.timeout, "time for the server to list its tools (default 60s)")
	return t
}

// capture lists the target's tools. If the server fails, the result is a manifest with a
// failure status, not an error.
func (a *app) capture(t *target) (*manifest.Manifest, error) {
	entry, err := t.Entry(corpus.Options{})
	if err != nil {
		return nil, err
	}
	entry.Timeout = t.timeout
	options := t.options
	options.Version, options.Fresh, options.AllowLoopback = version(), true, typedLoopback(t.URL)
	options.Progress = func(e scan.Event) {
		if e.Kind == "warning" || e.Kind == "installing" {
			a.log.event(e)
		}
	}
	captures, err := scan.Run(a.ctx, []corpus.Entry{entry}, options)
	if err != nil {
		return nil, exitError{err, exitScanner}
	}
	// Baselines depend on the server's name. The name that it reports is preferred to its path
	// or URL, which often change.
	captures[0].Server = cmp.Or(t.Name, strings.TrimSpace(captures[0].Info.Name), captures[0].Server)
	a.log.captureNotes(captures[0])
	return captures[0], nil
}

// typedLoopback reports whether the URL itself names this machine. It does not look the host
// up, because a user who types another name has not chosen to allow loopback.
func typedLoopback(rawURL string) bool {
	u, err := url.Parse(rawURL)
	return err == nil && text.Loopback(u.Hostname())
}
