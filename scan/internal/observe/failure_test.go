package observe

import (
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestAnErrorThatIsReturnedAsAResultIsAFailure(t *testing.T) {
	for result, want := range map[string]bool{
		"Error: no such note": true, "Outline API error: HTTP 401": true, "❌ No key": true, "Failed to list notes": true,
		`{"error":"no key"}`: true, `{"success":false}`: true, `{"status":"error"}`: true,
		"": false, "No notes found.": false, "Errors: 0": false, `{"error":null,"notes":[]}`: false, `[{"error":"a log line"}]`: false,
	} {
		if reportsError(result) != want {
			t.Errorf("%q: want %t", result, want)
		}
	}
}

func TestCauseOfAFailure(t *testing.T) {
	failed := manifest.Call{Outcome: manifest.CallFailed}
	for message, want := range map[string]manifest.CallCause{
		"ConnectError: [SSL: CERTIFICATE_VERIFY_FAILED]": manifest.CauseCertificate,
		"spawn ffmpeg ENOENT":                            manifest.CauseProgram,
		"connect ECONNREFUSED 127.0.0.1:5432":            manifest.CauseConnection,
		"Not authenticated":                              manifest.CauseSettings,
		"no such note":                                   "",
	} {
		if got := causeOf(failed, message); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
	failed.Acts = []manifest.Act{{Kind: manifest.HTTPRequest, Method: "POST"}}
	if got := causeOf(failed, "KeyError: 'access_token'"); got != manifest.CauseStandInReply {
		t.Errorf("after a request, got %q", got)
	}
}
