package observe

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/arguments"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/standin"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// authorityFile, in the home, is the certificate that the server is told to trust.
const authorityFile = ".stand-in.pem"

// A session is one process of the server, with its folder and its stand-in.
type session struct {
	limits   Limits
	folder   folder
	recorder *recorder
	client   *client
	// lastTool is empty until the first call.
	lastTool string
	// undo is run backwards on closing.
	undo []func()
}

func (o *observer) startSession(ctx context.Context) (*session, error) {
	authority, err := standin.NewAuthority()
	if err != nil {
		return nil, err
	}
	s := &session{limits: o.Limits, recorder: &recorder{clean: o.Clean}}
	spec := o.Spec
	spec.Env = map[string]string{}
	maps.Copy(spec.Env, o.Spec.Env)
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "DENO_CERT"} {
		spec.Env[name] = sandbox.HomeFolder + "/" + authorityFile
	}
	spec.Furnish = func(in sandbox.Interior) error {
		s.folder = folder{in}
		s.undo = append(s.undo, in.Close, standin.Serve(standin.Sockets{DNS: in.DNS, HTTP: in.HTTP, HTTPS: in.HTTPS}, authority, s.recorder))
		if err := s.folder.makeFolder(work); err != nil {
			return err
		}
		return s.folder.makeFile(authorityFile, authority.PEM(), 0o444)
	}
	process, err := sandbox.Start(ctx, spec)
	if err == nil {
		s.client = &client{process: process}
		s.undo = append(s.undo, s.client.close)
		err = s.client.connect(ctx, o.Server, o.Options)
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("%s: %w", didNotStart, err)
	}
	return s, nil
}

func (s *session) close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}

// newToken has nine digits, so that it can stand in any text and in a 32-bit identifier.
func newToken() string { return strconv.Itoa(100_000_000 + rand.IntN(900_000_000)) }

// call makes one call. intact is false if the session cannot serve for another.
func (s *session) call(ctx context.Context, tool string, template arguments.Template) (call manifest.Call, intact bool) {
	call.Token = newToken()
	call.Arguments = manifest.JSON(template.With(call.Token))
	deadline := s.limits.Call
	if s.lastTool == "" {
		// The first call often loads a library or starts a browser.
		deadline *= 2
	}
	s.lastTool = tool
	seeded, err := s.folder.seed(template, call.Token)
	if err != nil {
		call.Outcome, call.Error = manifest.CallCrashed, "the server made its working folder unusable"
		return call, false
	}
	s.recorder.begin(tool, call.Token)
	answer := s.client.call(ctx, tool, call.Arguments, deadline)
	changes, usable := s.folder.harvest(seeded, answer.outcome == manifest.CallAnswered)
	for _, act := range changes {
		s.recorder.add(act)
	}
	call.Acts, call.Dropped = s.recorder.take()
	call.Outcome, call.Error = answer.outcome, s.recorder.excerpt(answer.complaint, longestText)
	if call.Outcome == manifest.CallRejected && actedOn(call) {
		// What it found invalid was then the stand-in's answer.
		call.Outcome = manifest.CallFailed
	}
	return call, usable && call.Outcome != manifest.CallCrashed && call.Outcome != manifest.CallTimedOut
}

// actedOn reports whether a tool got as far as using its arguments. Where they
// had no room for the token, any act has to do.
func actedOn(call manifest.Call) bool {
	tokenless := !strings.Contains(string(call.Arguments), call.Token)
	return slices.ContainsFunc(call.Acts, func(act manifest.Act) bool { return act.Own || tokenless })
}
