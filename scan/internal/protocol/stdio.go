package protocol

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/activity"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// maxStrayLines is needed beside the limit on bytes, because a flood of tiny lines would take
// seconds to reach that limit.
const maxStrayLines = 1_000_000

// Stdio lists the tools of a launched server, and writes to stray whatever in its output is not
// JSON-RPC. It leaves one goroutine reading until the caller closes the server.
func Stdio(ctx context.Context, server *sandbox.Process, stray io.Writer, o Options) *Listing {
	t := newTap(ctx, o)
	stdin := &input{WriteCloser: server.Stdin, framed: o.Handshake.framed}
	filter := &stdoutFilter{tap: t, lines: bufio.NewReaderSize(server.Stdout, bufferSize), stray: stray}
	heard := func() bool { return stdin.written.Load() && !activity.Unread(server.Stdin) }
	// A write to a server that has stopped reading blocks until the pipe is closed.
	unblock := context.AfterFunc(t.ctx, func() {
		if stdin.writing.Load() {
			_ = stdin.Close()
		}
	})
	defer unblock()
	transport := &mcp.IOTransport{Reader: &feed{Closer: io.NopCloser(nil), tap: t, next: filter.next}, Writer: stdin}
	l := t.list(transport, "stdio", heard)
	t.considerFraming(l, heard())
	return l
}

// input writes to the server's standard input, and ignores write errors. Such an error only
// means that the server is exiting, and its last output is still worth reading.
type input struct {
	io.WriteCloser
	framed           bool
	writing, written atomic.Bool
}

func (in *input) Write(p []byte) (int, error) {
	in.writing.Store(true)
	defer in.writing.Store(false)
	message := p
	if in.framed {
		message = framed(p)
	}
	if _, err := in.WriteCloser.Write(message); err == nil {
		in.written.Store(true)
	}
	return len(p), nil
}

// stdoutFilter picks the JSON-RPC messages out of a server's output, which may also hold
// banners and logs.
type stdoutFilter struct {
	tap        *tap
	lines      *bufio.Reader
	stray      io.Writer
	strayLines int
	// indented gathers what may be one message spread over many lines.
	indented strings.Builder
	// frameLength is what a Content-Length header has just announced.
	frameLength int64
}

// next reads one line, and returns a simplified version of each message in it for the SDK.
func (f *stdoutFilter) next() (string, error) {
	raw, err := f.readMessage()
	line := trim(raw)
	forward, ok := f.tap.receive(line)
	if ok {
		f.indented.Reset()
	} else if line != "" {
		forward = f.salvage(raw, line)
	}
	if len(forward) == 0 {
		if f.strayLines++; f.strayLines > maxStrayLines {
			return "", f.tap.fail(&LimitError{Problem: fmt.Sprintf("the server printed more than %d lines that answer nothing", maxStrayLines)})
		}
		return "", err
	}
	return strings.Join(forward, "\n") + "\n", err
}

func (f *stdoutFilter) salvage(raw, line string) []string {
	switch {
	case line == "{" && raw[0] == '{':
		f.indented.Reset()
		f.indented.WriteString(raw)
		return nil
	case f.indented.Len() > 0 && (raw[0] == ' ' || raw[0] == '\t'):
		f.indented.WriteString(raw)
		return nil
	case f.indented.Len() > 0:
		raw = f.indented.String() + raw
		f.indented.Reset()
		if forward, ok := f.tap.receive(trim(raw)); ok {
			f.tap.note("multiline-message")
			return forward
		}
	}
	f.tap.note("stdout-noise")
	forward := f.embedded(line)
	if len(forward) == 0 {
		_, _ = io.WriteString(f.stray, raw)
	}
	return forward
}

// embedded finds answers that share their line with other output, as happens after a banner
// with no line break. It ignores requests, because a request in such a line is usually a
// logged copy of our own.
func (f *stdoutFilter) embedded(line string) (forward []string) {
	const maxTries = 8
	if !strings.Contains(line, `"jsonrpc"`) {
		return nil
	}
	line = withFiniteNumbers(line)
	for range maxTries {
		start := strings.Index(line, `{"`)
		if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(line[start:])).Decode(&object) == nil && isAnswer(string(object)) {
			found, _ := f.tap.receive(string(object))
			forward = append(forward, found...)
		}
		line = line[start+max(len(object), 1):]
	}
	return forward
}

func isAnswer(object string) bool {
	return strings.Contains(object, `"result"`) || strings.Contains(object, `"error"`)
}
