package opinion

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// requestIDs writes the round's batch file and returns the id of each line.
func requestIDs(t *testing.T, r *Round, o Options) (ids []string) {
	t.Helper()
	var file strings.Builder
	if _, err := r.WriteRequests(&file, o); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(file.String()) {
		if gjson.Get(line, "[method,url,body.model]").Raw != `["POST","/v1/chat/completions","m"]` || strings.Contains(line, "Hint") {
			t.Fatalf("the file has the line %s", line)
		}
		ids = append(ids, gjson.Get(line, "custom_id").Str)
	}
	return ids
}

func resultLine(id string, status int, body string) string {
	return fmt.Sprintf(`{"custom_id":%q,"response":{"status_code":%d,"body":%s},"error":null}`, id, status, body)
}

func TestLinesThatGaveNoAnswerAreLeftForTheNextRound(t *testing.T) {
	r := roundOn(t, "a", "b", "c", "d", "e", "f", "g")
	ids, answer := requestIDs(t, r, Options{}), completionOf(good, "stop")
	lines := []string{
		resultLine(ids[6], 500, `{"error":{"message":"Overloaded."}}`),
		resultLine(ids[6], 200, answer),
		resultLine(ids[6], 200, answer),
		"",
		fmt.Sprintf(`{"custom_id":%q,"response":%s}`, ids[5], answer),
		resultLine(ids[4], 200, completionOf("It deletes.", "stop")),
		fmt.Sprintf(`{"custom_id":%q,"response":null,"error":{"message":"The batch expired."}}`, ids[0]),
		resultLine(ids[1], 200, completionOf(`{"quote":"Del`, "length")),
		resultLine("other", 200, answer),
		resultLine(ids[2], 200, answer)[:70],
	}
	batch, err := r.ReadAnswers("answers", []byte("\ufeff"+strings.Join(lines, "\r\n")))
	want := Batch{Skipped{2, 1, "Overloaded."}, Skipped{1, 10, "it is not one whole JSON object"}, Skipped{1, 9, "other"}, 1}
	if err != nil || batch != want || r.Counts != (Counts{Stored: 2, Dropped: 1, CutOff: 1}) {
		t.Errorf("got %+v, %+v, %v", batch, r.Counts, err)
	}
	if left := requestIDs(t, r, Options{}); !slices.Equal(left, ids[:4]) {
		t.Errorf("the next round has %v, want %v", left, ids[:4])
	}
	if left := requestIDs(t, r, Options{MaxRequests: 3}); len(left) != 3 {
		t.Errorf("a limit of 3 gave %v", left)
	}
}

func TestAFileWithNoAnswerForTheRoundIsRefused(t *testing.T) {
	var requests strings.Builder
	if _, err := roundOn(t, "a").WriteRequests(&requests, Options{}); err != nil {
		t.Fatal(err)
	}
	byAnotherModel := resultLine(requestID("other", present(note(t, "a", true))), 200, completionOf(good, "stop"))
	for content, want := range map[string]string{
		"\n":              "answers is empty",
		"[\n{}\n]":        "answers:1: it is not one whole JSON object",
		requests.String(): "answers:1: it is a request",
		byAnotherModel:    `answers:1: neither this line nor any other answers a request to "m"`,
	} {
		if _, err := roundOn(t, "a").ReadAnswers("answers", []byte(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
