package observe

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestMessagesAreFoundAmongOtherOutput(t *testing.T) {
	const answer = `{"jsonrpc":"2.0","id":1,"result":{"text":"}"}}`
	for _, stdout := range []string{
		answer,
		"ready {port 80\n" + `{"level":"info"}` + "\r\n" + answer + " \r\n",
		"a banner" + answer + "\n",
		"Content-Length: 46\r\n\r\n" + answer,
		strings.ReplaceAll(answer, ",", ",\n  "),
		`{"jsonrpc":"2.0","method":"notifications/message"}` + answer,
	} {
		got, err := io.ReadAll(newMessages(io.NopCloser(strings.NewReader(stdout))))
		if string(got) != answer+"\n" || err != nil {
			t.Errorf("%q gave %q, %v", stdout, got, err)
		}
	}
}

func TestAFloodOfRequestsEndsTheSession(t *testing.T) {
	stdout := strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"ping"}`, mostServerRequests+1)
	if _, err := io.ReadAll(newMessages(io.NopCloser(strings.NewReader(stdout)))); !errors.Is(err, errFlood) {
		t.Errorf("got %v", err)
	}
}
