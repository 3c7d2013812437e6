package observe

import (
	"maps"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// endpoint identifies the target of a request by its method, host and path. Numbers are
// normalised, so that requests with different tokens have the same endpoint. A file that the
// server chose is identified by its path. For any other act, it returns "".
func endpoint(act manifest.Act) string {
	if act.Method == "" && act.Own {
		return ""
	}
	return strings.Join(strings.FieldsFunc(strings.TrimSpace(act.Method+" "+act.Host+act.Path), unicode.IsDigit), "0")
}

// routineEndpoints returns the endpoints that the server requests at start-up or for most of
// its tools. They are probably telemetry, token renewals or the server's own state, and not the work of one
// tool.
func routineEndpoints(subjects []*subject, atStart map[string]bool) map[string]bool {
	called, tools := 0, map[string]int{}
	for _, s := range subjects {
		requested := map[string]bool{}
		for _, call := range s.record.Calls {
			for _, act := range call.Acts {
				requested[endpoint(act)] = true
			}
		}
		for each := range requested {
			tools[each]++
		}
		called += min(len(s.record.Calls), 1)
	}
	routine := maps.Clone(atStart)
	for each, count := range tools {
		routine[each] = routine[each] || count > 1 && 2*count > called
	}
	delete(routine, "")
	return routine
}

func markRoutine(subjects []*subject, routine map[string]bool) {
	for _, s := range subjects {
		for _, call := range s.record.Calls {
			for i, act := range call.Acts {
				call.Acts[i].Routine = act.Routine || routine[endpoint(act)]
			}
		}
	}
}
