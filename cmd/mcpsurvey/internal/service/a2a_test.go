package service

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// startAgent returns the address of a running agent.
func startAgent(t *testing.T, token string) string {
	t.Helper()
	grader, err := grading.New(grading.Options{})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := Listen("127.0.0.1:0", token)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- (&Service{Version: "1", Grader: grader}).ServeA2A(t.Context(), listener, token) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return "http://" + listener.Addr().String()
}

// connect finds the agent by its card, with the SDK's own client.
func connect(t *testing.T) (client *a2aclient.Client, send func(data string) (gjson.Result, error)) {
	t.Helper()
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), startAgent(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	if client, err = a2aclient.NewFromCard(t.Context(), card); err != nil {
		t.Fatal(err)
	}
	return client, func(data string) (gjson.Result, error) {
		message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("Please look."), a2a.NewDataPart(json.RawMessage(data)))
		result, err := client.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: message})
		if err != nil {
			return gjson.Result{}, err
		}
		answer, err := json.Marshal(result.(*a2a.Message).Parts[0].Data())
		return gjson.ParseBytes(answer), err
	}
}

func TestAgentReviewsAndWritesPolicies(t *testing.T) {
	candidate, err := os.ReadFile("../../testdata/examples/candidate.json")
	if err != nil {
		t.Fatal(err)
	}
	_, send := connect(t)
	for _, c := range []struct{ data, path, want string }{
		{`{"manifest":` + string(candidate) + `}`, "[verdict,allowed]", `["hold",["find_members","get_member"]]`},
		{`{"skill":"generate_gateway_policy","manifest":` + string(candidate) + `}`, "policy", `in ["find_members", "get_member"]`},
		{`{"tools":["a"],"action":"require"}`, "policy", "action: Require"},
	} {
		if got, err := send(c.data); !strings.Contains(got.Get(c.path).String(), c.want) {
			t.Errorf("%.40s: got %s, %v", c.data, got.Get(c.path), err)
		}
	}
}

func TestAgentKeepsCallersFromTheMachine(t *testing.T) {
	var requests atomic.Int64
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer private.Close()
	_, send := connect(t)
	for _, data := range []string{
		`{"url":"` + private.URL + `"}`, `{"url":"file:///candidate.json"}`, `{"manifest":"../../testdata/examples/candidate.json"}`,
		`{"command":"listtools"}`, `{}`, `[]`, `{"skill":"other","manifest":[]}`, `{"url":"` + private.URL + `","tools":[]}`,
	} {
		if got, err := send(data); !errors.Is(err, a2a.ErrInvalidParams) {
			t.Errorf("%s: got %s, %v", data, got, err)
		}
	}
	if requests.Load() > 0 {
		t.Error("a loopback address was dialled")
	}
}

func TestAgentKeepsNoTasks(t *testing.T) {
	client, _ := connect(t)
	if list, err := client.ListTasks(t.Context(), &a2a.ListTasksRequest{}); err != nil || len(list.Tasks) > 0 {
		t.Errorf("ListTasks: %v, %v", list, err)
	}
	if _, err := client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: "x"}); !errors.Is(err, a2a.ErrTaskNotFound) {
		t.Errorf("GetTask: %v", err)
	}
	if _, err := client.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: "x"}); !errors.Is(err, a2a.ErrTaskNotFound) {
		t.Errorf("CancelTask: %v", err)
	}
}

func TestAgentRefusals(t *testing.T) {
	const params = `"params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"data":{"manifest":[]}}]}}}`
	const review = `{"jsonrpc":"2.0","id":1,"method":"SendMessage",` + params
	open, guarded := startAgent(t, ""), startAgent(t, "right-token")
	for _, c := range []struct {
		address, header, value, body string
		status                       int
		says                         string
	}{
		{guarded, "Authorization", "bearer right-token", review, 200, `"verdict":"pass"`},
		{guarded, "Authorization", "Bearer wrong-token", review, 401, "bearer token"},
		{guarded, "Accept", "*/*", review, 401, "bearer token"},
		{open, "Origin", "https://page.test", review, 403, "without a token"},
		{open, "Host", "rebound.test", review, 403, "without a token"},
		{open, "A2A-Version", "", review, 200, `"id":1,"error":{"code":-32009`},
		{open, "Accept", "*/*", "not json", 200, "-32700"},
		{open, "Accept", "*/*", `{"jsonrpc":"2.0","id":1,"method":"SendStreamingMessage",` + params, 200, "-32004"},
		{open, "Accept", "*/*", strings.Repeat(" ", maxRequestBytes+1), 413, "larger than"},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, c.address, strings.NewReader(c.body))
		request.Header.Set("A2A-Version", "1.0")
		request.Header.Set(c.header, c.value)
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.says) {
			t.Errorf("%s: %s, %.20q: got %d %s", c.header, c.value, c.body, response.StatusCode, body)
		}
	}
	if card, err := agentcard.DefaultResolver.Resolve(t.Context(), guarded); err != nil || len(card.SecurityRequirements) != 1 {
		t.Errorf("the card does not ask for the token: %+v, %v", card, err)
	}
}

func TestOnlyLoopbackMayGoWithoutAToken(t *testing.T) {
	for _, address := range []string{"", ":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Listen(address, ""); err == nil || !strings.Contains(err.Error(), TokenVariable) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestRequestsBeyondTheLimitAreTurnedAway(t *testing.T) {
	ctx, finish := context.WithCancel(t.Context())
	started := make(chan struct{})
	handler := queued(50*time.Millisecond, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		started <- struct{}{}
		<-ctx.Done()
	}))
	post := func() int {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", nil))
		return answer.Code
	}
	var running sync.WaitGroup
	for range maxAtOnce {
		running.Go(func() { post() })
		<-started
	}
	if status := post(); status != http.StatusServiceUnavailable {
		t.Errorf("got %d", status)
	}
	finish()
	running.Wait()
}
