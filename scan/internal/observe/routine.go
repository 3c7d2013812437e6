package observe

import (
	"maps"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// endpoint names what a request was sent to, less the numbers and so the token.
// It is empty for any other act.
func endpoint(act manifest.Act) string {
	if act.Method == "" {
		return ""
	}
	return strings.Join(strings.FieldsFunc(act.Method+" "+act.Host+act.Path, unicode.IsDigit), "0")
}

// routineEndpoints are those that the server requests at start-up or for most
// tools, as it would for telemetry or to renew a token.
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
