package record

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/login"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/remedy"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// ReasonShortage marks a capture that failed because the scanning machine ran out
// of something. Such a capture stops the scan.
const ReasonShortage = "scanner-shortage"

// failure is an error put into words. cause is the scanner's account, and said is the server's
// own text, which follows it in the capture.
type failure struct {
	status      manifest.Status
	reason      string
	cause, said string
	nextStep    string
	challenge   string
}

// classify chooses a status by the type of the error. The server's own words matter only for
// an exit or an error reply, where they show what the server needs.
func classify(j *resolve.Job, t *remedy.Trial) failure {
	if shortage, ours := start.ShortageIn(t.Err); ours {
		// The capture counts as cancelled, so that nobody is blamed and a resumed scan tries it again.
		return failure{status: manifest.Cancelled, reason: ReasonShortage, cause: "mcpsurvey itself ran out of " + shortage.What,
			nextStep: shortage.NextStep + ", then finish the run with --resume."}
	}
	if t.Refused() {
		if f, known := explainRefusal(j, t); known {
			return f
		}
	}
	//nolint:errorlint // Each layer hands up its own error bare, with the cause inside.
	switch err := t.Err.(type) {
	case resolve.UnsetError:
		return failure{status: manifest.NeedsConfig, cause: err.Error(),
			nextStep: "Export it before the scan, or give the entry a default with ${NAME:-value}."}
	case *resolve.ConfigError:
		return failure{status: manifest.NeedsConfig, cause: err.Error(), nextStep: "Correct the entry, or the variable that it takes the value from."}
	case *fileError:
		if t.Phase == list.PhaseConfig {
			return failure{status: manifest.LaunchFailed, cause: err.Error(), nextStep: "Correct the entry's manifest path, which is relative to the corpus file."}
		}
		return failure{status: manifest.ProtocolError, cause: err.Error(), nextStep: "Correct the file, or save the server's reply to tools/list again."}
	case *list.RenewalError:
		return explainRenewal(err)
	case *start.Error:
		return explainLaunch(err)
	case *resolve.PanicError:
		return failure{status: manifest.LaunchFailed, cause: err.Error(), nextStep: "Report this as a bug in mcpsurvey, with the entry."}
	case *start.ExitError:
		return explainExit(t, err)
	case *protocol.ReplyError:
		return explainReply(err)
	case *protocol.StatusError:
		return explainStatus(j, t, err)
	case *protocol.LimitError:
		return explainLimit(err)
	case *protocol.MalformedError:
		if err == protocol.ErrLanguageServer {
			return failure{status: manifest.ProtocolError, reason: string(install.NotAServer), cause: err.Problem, nextStep: "Check whether the program has an option or a subcommand for MCP."}
		}
		return failure{status: manifest.ProtocolError, cause: err.Problem, said: err.Sample,
			nextStep: "Check that the entry points at an MCP endpoint; if it does, tell the server's maintainers."}
	case *web.RedirectError:
		return failure{status: manifest.HTTPError, cause: err.Reason, nextStep: "Set url to the server's final address."}
	case *web.NetError:
		return explainNetwork(err)
	}
	switch {
	case t.Phase == list.PhaseInstall && !errors.Is(t.Err, context.Canceled):
		return explainInstall(j, t.Err)
	case errors.Is(t.Err, clock.ErrTimeout):
		return explainTimeout(j, t)
	case errors.Is(t.Err, context.Canceled), errors.Is(t.Err, context.DeadlineExceeded):
		return failure{status: manifest.Cancelled, cause: "the scan was stopped before this server was captured", nextStep: "Finish the run with --resume."}
	case errors.Is(t.Err, protocol.ErrOldTransport):
		return failure{status: manifest.ProtocolError, cause: t.Err.Error(), nextStep: `Set transport = "sse".`}
	case errors.Is(t.Err, protocol.ErrClosed):
		return failure{status: manifest.ProtocolError, cause: t.Err.Error(), said: t.Report.Cause,
			nextStep: "Try again with --retry-failed; if it persists, tell the server's maintainers."}
	}
	// The only error left is a reply that broke off while it was being read.
	return explainNetwork(t.Err)
}

func explainLaunch(err *start.Error) failure {
	f := failure{status: manifest.LaunchFailed, cause: err.Error(), nextStep: cmp.Or(err.NextStep, "Check the entry's command, cwd and mounts.")}
	switch {
	case errors.Is(err, sandbox.ErrNotFound):
		f.nextStep = "Install the program, or give its full path in command."
	case errors.Is(err, sandbox.ErrUnavailable):
		f.nextStep = "Scan on a machine that allows the sandbox, give the entry a wrapper, or use --sandbox auto for servers that you trust."
	}
	return f
}

func explainExit(t *remedy.Trial, err *start.ExitError) failure {
	if err.AtLimit {
		return failure{status: manifest.TooLarge, cause: "the server used too much (" + err.How + ")",
			nextStep: "If you trust the server, raise max_memory, max_processes or max_scratch in its entry."}
	}
	f := failure{status: manifest.Exited, cause: err.Error(), said: t.Report.Cause,
		nextStep: "Read the stderr in its capture, and check the entry against the server's instructions."}
	if f.said == "" {
		f.cause += " without a word"
		f.nextStep = "Check that the command starts an MCP server on stdio; it may need an argument such as --stdio."
	}
	if start.LacksProc(t.Isolation) {
		f.nextStep += " Note that " + start.ProcAdvice + "."
	}
	return f
}

func explainReply(err *protocol.ReplyError) failure {
	return failure{status: manifest.ProtocolError, cause: err.Error(), said: strings.TrimSpace(err.Message + " " + err.Data),
		nextStep: "Check whether the server needs credentials or other settings to list its tools."}
}

func explainTimeout(j *resolve.Job, t *remedy.Trial) failure {
	f := failure{status: manifest.Timeout, nextStep: "Raise timeout if the server is just slow."}
	switch t.Phase {
	case list.PhaseLaunch:
		f.cause = fmt.Sprintf("the server did not listen on the url's port within %s", j.Timeout)
		f.nextStep = "Pass {port} to the server in args or env, or raise timeout."
	case list.PhaseList:
		f.cause = fmt.Sprintf("the server did not finish listing its tools within %s", j.Timeout)
	default:
		f.cause = fmt.Sprintf("the server did not answer within %s", j.Timeout)
		if j.URL == "" {
			f.nextStep = "Check that it speaks MCP on stdio (it may need an argument such as --stdio, or a url if it serves HTTP), or raise timeout."
		}
	}
	if f.said = t.Report.Cause; f.said != "" {
		f.cause += "; it printed"
	}
	if t.Report.Obstacle == diagnose.NeedsNetwork && cutOff(j, t) {
		f.reason, f.nextStep = string(t.Report.Obstacle), allowNetwork
	}
	return f
}

func explainStatus(j *resolve.Job, t *remedy.Trial, err *protocol.StatusError) failure {
	f := failure{status: manifest.HTTPError, said: err.Body, nextStep: "Check the url's path, which is often /mcp or /sse.",
		cause: strings.TrimSpace(fmt.Sprintf("the server answered HTTP %d %s", err.Code, http.StatusText(err.Code)))}
	switch {
	case err.Code == http.StatusUnauthorized, err.Code == http.StatusForbidden:
		f.status, f.challenge = manifest.AuthRequired, err.Challenge
		f.nextStep = `Give the entry a token that the server accepts, as in headers = { Authorization = "Bearer ${TOKEN}" }.`
		if _, unsuited := j.LoginAddress(); t.SignedIn {
			f.nextStep = signInAgain
		} else if unsuited == nil {
			f.nextStep += " If it uses OAuth, run mcpsurvey login with its name in the corpus."
		}
	case err.Code == http.StatusTooManyRequests, err.Code >= http.StatusInternalServerError:
		f.nextStep = "Try again later with --retry-failed."
		if err.RetryAfter != "" {
			f.cause += " with Retry-After " + err.RetryAfter
		}
	}
	return f
}

func explainLimit(err *protocol.LimitError) failure {
	f := failure{status: manifest.TooLarge, cause: err.Error(), nextStep: "Tell the server's maintainers."}
	if err.Key != "" {
		f.nextStep = "If you trust the server, raise " + err.Key + " in its entry."
	}
	return f
}

const signInAgain = "Sign in again: run mcpsurvey login with the entry's name."

func explainRenewal(err *list.RenewalError) failure {
	// The error leaves out the path of the token file, because it is private and captures are
	// published.
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return failure{status: manifest.AuthRequired, cause: "the file of logins could not be written: " + cause.Err.Error(),
			nextStep: "Keep it in a folder that the scan can write to."}
	}
	if errors.Is(err, login.ErrLapsed) {
		return failure{status: manifest.AuthRequired, cause: err.Error(), nextStep: signInAgain}
	}
	return failure{status: manifest.AuthRequired, cause: "the saved login could not be renewed", said: err.Error(), nextStep: "Try again with --retry-failed."}
}

// explainNetwork puts a network error into words. It leaves out the host, which may have come
// from a secret URL.
func explainNetwork(err error) failure {
	if blocked, ok := errors.AsType[*web.BlockedError](err); ok {
		if blocked.Kind == web.Elsewhere {
			return failure{status: manifest.Blocked, cause: blocked.Error(), nextStep: "Survey the address that it points to as an entry of its own."}
		}
		return failure{status: manifest.Blocked, cause: blocked.Error(),
			nextStep: "If you mean to reach it, set allow_private = true in the entry or pass --allow-private."}
	}
	f := failure{status: manifest.Unreachable, cause: "the connection failed", said: err.Error(),
		nextStep: "Check the url and that the server is up, then try again with --retry-failed."}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		f.cause, f.said = "the host name could not be resolved", dns.Err
	} else if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		f.cause, f.said = "the server's certificate is not trusted", certificate.Err.Error()
		f.nextStep = "For a private authority, add its certificate to the system's store or name it in SSL_CERT_FILE."
	} else if operation, ok := errors.AsType[*net.OpError](err); ok {
		if f.said = operation.Err.Error(); operation.Op == "proxyconnect" {
			f.cause, f.nextStep = "the proxy could not be reached", "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
		}
	}
	return f
}
