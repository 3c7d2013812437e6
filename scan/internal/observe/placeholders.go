package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// maxPlaceholderRounds is how many times a server is restarted with further placeholders.
const maxPlaceholderRounds = 6

// supplyPlaceholders restarts the server with the variables that a call's error asks for, and
// reports whether it did. Some servers list their tools without a credential, and ask for one
// only when they are called.
func (o *observer) supplyPlaceholders(ctx context.Context, call manifest.Call) bool {
	// A tool that got as far as acting needs no more variables, whatever its error advises.
	acted := tracedToCall(call) || requested(call)
	if acted || o.session == nil || o.NoPlaceholders || o.placeholderRounds == maxPlaceholderRounds {
		return false
	}
	wanted := wantedVariables(o.session.lastError, o.Env, o.placeholders)
	if len(wanted) == 0 {
		return false
	}
	before := o.Env
	o.placeholderRounds++
	o.Env = start.Merged(before, wanted)
	o.endSession()
	if o.ensureSession(ctx) != nil {
		// The server does not start with these values, so it goes on without them.
		o.Env, o.placeholderRounds = before, maxPlaceholderRounds
		o.endSession()
		return false
	}
	o.placeholders = start.Merged(o.placeholders, wanted)
	return true
}

// wantedVariables returns a placeholder for each variable that the error asks for and env
// lacks. It also returns a new value for each earlier placeholder whose shape the error objects to.
func wantedVariables(errorText string, env, placeholders map[string]string) map[string]string {
	wanted := map[string]string{}
	for _, name := range diagnose.Read(errorText).Variables {
		if _, isSet := env[name]; !isSet && !namesSwitch(name) {
			wanted[name] = diagnose.Placeholder(name)
		}
	}
	for name, value := range placeholders {
		setting := diagnose.Setting{Name: name, Value: value}
		// A call's error is often about its arguments, so it must name the variable in full.
		if value != diagnose.Placeholder(name) || !strings.Contains(errorText, name) {
			continue
		}
		if values := diagnose.Values(errorText, setting); len(values) > 0 && diagnose.FilesFor(values[0]) == nil {
			wanted[name] = values[0]
		}
	}
	return wanted
}

// namesSwitch reports whether a variable turns a feature on or off. Setting one could let a
// tool do what the entry's own settings forbid, and the tool would then be accused unfairly.
func namesSwitch(name string) bool {
	const switches = "allow allowed enable enabled disable disabled permit mode readonly only write writes unsafe dangerous"
	return slices.ContainsFunc(text.Words(name), func(word string) bool { return text.OneOf(word, switches) })
}
