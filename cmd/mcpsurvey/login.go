package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	loginFileVariable    = "MCPSURVEY_LOGINS"
	clientSecretVariable = "MCPSURVEY_CLIENT_SECRET"
)

// loginFile returns the path of the file that stores logins. It returns "" if no path is set
// and the user has no configuration folder.
func loginFile() string {
	var usual string
	if dir, err := os.UserConfigDir(); err == nil {
		usual = filepath.Join(dir, "mcpsurvey", "logins.json")
	}
	return cmp.Or(os.Getenv(loginFileVariable), usual)
}

type loginJob struct {
	*app
	corpusFile        string
	noBrowser, forget bool
	wait              time.Duration
	options           scan.LoginOptions
}

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to a hosted server of the corpus with OAuth",
		Long: `Sign in to a hosted server in a browser. Later scans use and renew its tokens
unattended. They are kept in a private file in your settings folder, or in the
one that ` + loginFileVariable + ` names.`,
		Example: `  mcpsurvey login hosted
  mcpsurvey login hosted --client-id my-app --port 8976 --no-browser`,
		Args: wantArgs(1, 1),
	}
	j, flags := &loginJob{app: a, wait: 5 * time.Minute}, cmd.Flags()
	flags.StringVar(&j.corpusFile, "corpus", defaultCorpus, "the corpus `FILE` that has the entry")
	flags.StringVar(&j.options.ClientID, "client-id", "", "use the client with this `ID` or metadata URL, and the secret in "+clientSecretVariable+" (default: register one)")
	countFlag(flags, &j.options.Port, "port", "the loopback port that the browser comes back to (default: any)")
	flags.BoolVar(&j.noBrowser, "no-browser", false, "only print the address to open")
	flags.BoolVar(&j.options.AllowPrivate, "allow-private", false, "let the server and its issuer be on private and loopback addresses")
	flags.BoolVar(&j.forget, "forget", false, "remove the saved tokens of NAME")
	timeoutFlag(flags, &j.wait, "time to finish signing in (default 5m)")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return j.run(args[0]) }
	return cmd
}

func (j *loginJob) run(name string) error {
	o := j.options
	if o.File = loginFile(); o.File == "" {
		return fmt.Errorf("there is no settings folder for the tokens; name a file in %s", loginFileVariable)
	}
	if j.forget {
		return scan.Logout(j.ctx, o.File, name)
	}
	c, err := corpus.Load(j.corpusFile, corpus.Options{})
	if err != nil {
		return err
	}
	entries, err := c.Select(corpus.Selection{Only: []string{name}})
	if err != nil {
		return err
	}
	o.Version, o.Visit, o.ClientSecret = version(), j.visit, os.Getenv(clientSecretVariable)
	ctx, cancel := context.WithTimeout(j.ctx, j.wait)
	defer cancel()
	capture, err := scan.Login(ctx, entries[0], o)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return exitf(exitCapture, "the sign-in was not finished within %s; try again, or raise --timeout", j.wait)
	case errors.Is(err, scan.ErrLogin):
		return exitError{err, exitCapture}
	case err != nil:
		return err
	case capture.Status != manifest.OK:
		return exitf(exitCapture, "the tokens are saved in %s, but the capture with them failed (%s): %s", o.File, capture.Status, capture.Error)
	}
	j.log.note("Signed in to %s, which lists %s. The tokens are in %s.", name, text.Plural(len(capture.Tools), "tool"), o.File)
	return nil
}

func (j *loginJob) visit(page string) {
	j.log.note("Sign in at %s", page)
	if j.noBrowser {
		return
	}
	usual := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS]
	words := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), usual, "xdg-open"))
	browser := exec.Command(words[0], append(words[1:], page)...)
	if err := browser.Start(); err != nil {
		j.log.note("No browser could be started, so open that address yourself.")
		return
	}
	go func() { _ = browser.Wait() }() // The browser's result is ignored, because the address is printed anyway.
}
