package observe

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/arguments"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A session is one process of the server, with its working folder and its stand-in network.
type session struct {
	limits   Limits
	folder   folder
	recorder *recorder
	client   client
	// lastTool is the tool that was called last, or "" before the first call.
	lastTool string
	// lastError is the error text of the last call, without secrets. Unlike the excerpt in the
	// record, it keeps its lines.
	lastError string
}

func (o *observer) startSession(ctx context.Context) (*session, error) {
	s, spec := &session{limits: o.Limits, recorder: &recorder{clean: o.Clean}}, o.Spec
	seal, err := start.NewSeal(&spec, o.Files, s.recorder)
	if err != nil {
		return nil, err
	}
	s.folder = folder{seal}
	if s.client.process, err = sandbox.Start(ctx, spec); err == nil {
		err = s.client.connect(ctx, o.Server, o.Options)
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("%s: %w", didNotStart, err)
	}
	return s, nil
}

func (s *session) close() {
	if s.client.process != nil {
		s.client.close()
	}
	s.folder.Close()
}

// newToken returns a random nine-digit number, which is valid both inside any text and as a
// 32-bit identifier.
func newToken() string { return strconv.Itoa(100_000_000 + rand.IntN(900_000_000)) }

// call makes one call and records what happened. intact is false if the session cannot be used
// for another call.
func (s *session) call(ctx context.Context, tool string, template arguments.Template) (call manifest.Call, intact bool) {
	call.Token = newToken()
	call.Arguments = manifest.JSON(template.With(call.Token))
	deadline := s.limits.Call
	if s.lastTool == "" {
		// The first call gets more time, because it often loads a library or starts a browser.
		deadline *= 2
	}
	s.lastTool, s.lastError = tool, ""
	seeded, err := s.folder.seed(template, call.Token)
	if err != nil {
		call.Outcome, call.Error = manifest.CallCrashed, "the server made its working folder unusable"
		return call, false
	}
	s.recorder.begin(tool, call.Token)
	answer := s.client.call(ctx, tool, call.Arguments, deadline)
	changes, usable := s.folder.collectChanges(seeded, answer.outcome == manifest.CallAnswered)
	for _, act := range changes {
		s.recorder.add(act)
	}
	call.Acts, call.Dropped = s.recorder.take()
	call.Outcome, call.Error = answer.outcome, s.recorder.excerpt(answer.errorText, maxTextLength)
	if call.Outcome == manifest.CallRejected && actedOn(call) {
		// The tool acted on its arguments, so they were valid and the error must be about the
		// fake network's answer.
		call.Outcome = manifest.CallFailed
	}
	s.lastError = s.recorder.clean(answer.errorText[:min(len(answer.errorText), maxInputBytes)])
	call.Cause = causeOf(call, s.lastError)
	return call, usable && call.Outcome != manifest.CallCrashed && call.Outcome != manifest.CallTimedOut
}

// actedOn reports whether a tool got as far as using its arguments. That takes an act with the
// call's token or, if the arguments could not hold a token, any act.
func actedOn(call manifest.Call) bool {
	tokenless := !strings.Contains(string(call.Arguments), call.Token)
	return slices.ContainsFunc(call.Acts, func(act manifest.Act) bool { return act.Own || tokenless })
}
