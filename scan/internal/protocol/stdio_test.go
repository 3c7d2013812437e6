package protocol

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const answer = `{"jsonrpc":"2.0","id":3,"result":{"tools":[{"name":"a}\"{"}]}}`

// filter runs output through the filter while three requests are pending.
func filter(t *testing.T, output string) (forwarded string, tap *tap) {
	ctx, c := clock.Start(t.Context(), time.Hour)
	defer c.Stop()
	tap = newTap(ctx, Options{Limits: corpus.Limits{MessageBytes: 1 << 16, ServerBytes: 1 << 17, Depth: 200}, Clock: c, Lease: NewMemory().Lease()})
	for i, method := range []string{methodDiscover, methodInitialize, methodList} {
		id, _ := jsonrpc.MakeID(float64(i + 1))
		tap.send(jsonrpc.Request{ID: id, Method: method})
	}
	// The smallest buffer splits nearly every line.
	f := &stdoutFilter{tap: tap, lines: bufio.NewReaderSize(strings.NewReader(output), 16), stray: io.Discard}
	for {
		more, err := f.next()
		if forwarded += more; err != nil {
			return forwarded, tap
		}
	}
}

func sloppyOutputs() map[string]string {
	return map[string]string{
		"no final line break": answer,
		"mark and spaces":     "\xef\xbb\xbf " + answer + " \r\n",
		"banner":              "Ready {now}\n[info] go\n" + answer + "\n",
		"log with our id":     `{"id":3,"error":"none","result":"fine"}` + "\n" + answer + "\n",
		"same line":           `Ready {"port": 1}...` + answer + "done\n",
		"two on a line":       `{"jsonrpc":"2.0","method":"notifications/message"}` + answer + "\n",
		"batch":               `[{"jsonrpc":"2.0","method":"notifications/message"},` + answer + "]\n",
		"indented":            "{\n  " + answer[1:len(answer)-1] + "\n}\n",
		"unclosed brace":      "{\n  note: 1\n" + answer + "\n",
		"framed":              fmt.Sprintf("Content-Length: %d\r\nContent-Type: application/json\r\n\r\n%s", len(answer), answer),
		"logged header":       "content-length: 9000\n\nsent\n" + answer + "\n",
		"deep junk":           strings.Repeat("[", 50_000) + "\n" + answer + "\n",
	}
}

func TestFilterFindsTheAnswer(t *testing.T) {
	for name, output := range sloppyOutputs() {
		forwarded, tap := filter(t, output)
		if raw := tap.last(methodList).result.Raw; raw != gjson.Get(answer, "result").Raw || strings.Count(forwarded, "\n") != 1 {
			t.Errorf("%s: kept %q, forwarded %q", name, raw, forwarded)
		}
	}
}

func TestNumbersThatJSONLacksCostNoTool(t *testing.T) {
	_, tap := filter(t, `{"jsonrpc":"2.0","id":3,"result":{"tools":[{"name":"NaN \" Infinity","n":[NaN,-Infinity,Infinity,-1]}]}}`)
	const want = `{"tools":[{"name":"NaN \" Infinity","n":[null,null,null,-1]}]}`
	if raw := tap.last(methodList).result.Raw; raw != want || !slices.Equal(tap.quirks, []string{"non-finite-number"}) {
		t.Errorf("kept %q with quirks %q", raw, tap.quirks)
	}
}

func FuzzStdoutFilter(f *testing.F) {
	for _, output := range sloppyOutputs() {
		f.Add(output[max(0, len(output)-600):])
	}
	f.Add(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"x"}}`)
	f.Add(`{"jsonrpc":"2.0","id":"1","result":{"supportedVersions":["2026-07-28"]}}`)
	f.Add(`{"jsonrpc":"2.0","id":2,"result":{"protocolVersion":"2025-06-18","serverInfo":{"name":1},"capabilities":{}}}`)
	f.Add(`{"jsonrpc":"2.0","id":1e3,"method":"ping"}`)
	f.Fuzz(func(t *testing.T, output string) {
		forwarded, tap := filter(t, output)
		for line := range strings.Lines(forwarded) {
			if _, err := jsonrpc.DecodeMessage([]byte(line)); err != nil || len(line) > 2048 {
				t.Fatalf("the SDK would choke on %q: %v", line, err)
			}
		}
		if raw := tap.last(methodList).result.Raw; raw != "" && !gjson.Valid(raw) {
			t.Fatalf("kept invalid JSON: %q", raw)
		}
		tap.info()
		// No noise may hide an answer that follows it.
		if _, tap = filter(t, output+"\n"+answer+"\n"); len(output) < 1<<15 && !tap.last(methodList).answered {
			t.Fatal("the answer was lost")
		}
	})
}

func TestOtherMethodsNeverReachTheWire(t *testing.T) {
	// With no connection behind it, anything let through would panic.
	connection := newTap(t.Context(), Options{}).wrap(nil)
	defer connection.Close()
	if err := connection.Write(t.Context(), &jsonrpc.Request{Method: "tools/call"}); err == nil {
		t.Error("tools/call was accepted")
	}
}

func TestOneLargeCaptureAtATimeAndTheWaitIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const large = 32 << 20
		ctx, c := clock.Start(t.Context(), time.Second)
		defer c.Stop()
		memory := NewMemory()
		first, second := memory.Lease(), memory.Lease()
		if err := errors.Join(first.grow(ctx, large, c.Pause), memory.Lease().grow(ctx, 1<<20, c.Pause)); err != nil {
			t.Fatal(err)
		}
		started := time.Now()
		time.AfterFunc(time.Minute, first.Release)
		if err := second.grow(ctx, large, c.Pause); err != nil || time.Since(started) != time.Minute {
			t.Errorf("got %v after %s", err, time.Since(started))
		}
		cancelled, cancel := context.WithCancel(ctx)
		time.AfterFunc(time.Minute, cancel)
		if err := first.grow(cancelled, large, c.Pause); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
