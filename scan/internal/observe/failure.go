package observe

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

var (
	invalidArguments = text.LazyRegexp(`(?i)-32602|validat(ion|ing)|invalid[ _](argument|param|input|type|union|enum)|unknown tool|(argument|parameter|field|property)\S* (\S+ )?(is|are) required|missing required`)
	errorOpening     = text.LazyRegexp(`(?i)^\W*((\w+ ){0,2}\w*(error|exception)\W*:|error\b|failed to\b|(unable to|could not)\b)|^\s*❌`)
	untrusted        = text.LazyRegexp(`(?i)CERTIFICATE_VERIFY_FAILED|certificate verify|self.signed cert|unable to (get local issuer|verify the first)|unknown (certificate )?authority|UnknownIssuer`)
	badCredential    = text.LazyRegexp(`(?i)credential|api.?key|(access|auth\w*|api).?token|password|authenticat|unauthori[sz]ed|\b(log|sign)(ged|ed)? ?in\b`)
)

// reportsError reports whether the text of a result is an error message. Many tools catch their
// exceptions, and return the message as if the call had succeeded.
func reportsError(result string) bool {
	if !gjson.Valid(result) {
		return errorOpening().MatchString(result)
	}
	fields := gjson.GetMany(result, "error", "success", "ok", "status")
	hasError := fields[0].Str != "" || fields[0].Type == gjson.True || len(fields[0].Map()) > 0
	return hasError || fields[1].Type == gjson.False || fields[2].Type == gjson.False || fields[3].Str == "error"
}

// failure classifies an error as a rejection of the arguments or a failure of the tool. It
// goes by the wording, because most servers report both in the same way. A wrong guess never
// affects whether a hint is proved false.
func failure(errorText string) answer {
	if invalidArguments().MatchString(errorText[:min(len(errorText), maxInputBytes)]) {
		return answer{manifest.CallRejected, errorText}
	}
	return answer{manifest.CallFailed, errorText}
}

// causeOf says why a call failed, or returns "" if that cannot be told. Reports can publish
// the cause, which they cannot do with the server's own words.
func causeOf(call manifest.Call, errorText string) manifest.CallCause {
	if call.Outcome != manifest.CallFailed {
		return ""
	}
	switch report := diagnose.Read(errorText); {
	case untrusted().MatchString(errorText):
		return manifest.CauseCertificate
	case report.Obstacle == diagnose.NeedsProgram || report.Obstacle == diagnose.OtherPlatform:
		return manifest.CauseProgram
	case diagnose.FailedToConnect(errorText):
		return manifest.CauseConnection
	case requested(call):
		return manifest.CauseStandInReply
	case len(report.Variables) > 0 || badCredential().MatchString(errorText):
		return manifest.CauseSettings
	}
	return ""
}

// requested reports whether a call sent a request to the fake network, other than background
// traffic such as telemetry.
func requested(call manifest.Call) bool {
	return slices.ContainsFunc(call.Acts, func(act manifest.Act) bool { return act.Method != "" && !act.Routine })
}
