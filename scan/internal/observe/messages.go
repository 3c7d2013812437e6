package observe

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Each request of the server's costs a goroutine.
const mostServerRequests = 1000

var errFlood = errors.New("the server sent too much")

// messages passes on the answers and requests in a server's output, one a line.
// It finds them among banners, logs and headers, any of which would end the SDK's session.
type messages struct {
	io.Closer
	output   output
	pending  bytes.Buffer
	requests int
}

func newMessages(stdout io.ReadCloser) *messages {
	return &messages{Closer: stdout, output: output{in: bufio.NewReader(stdout)}}
}

func (m *messages) Read(p []byte) (int, error) {
	if m.pending.Len() == 0 {
		if err := m.next(); err != nil {
			return 0, err
		}
	}
	return m.pending.Read(p)
}

func (m *messages) next() error {
	for m.output.left = mostMessageBytes; ; {
		if err := m.output.skipToObject(); err != nil {
			return err
		}
		var object json.RawMessage
		if json.NewDecoder(&m.output).Decode(&object) != nil {
			continue
		}
		message, err := jsonrpc.DecodeMessage(object)
		request, isRequest := message.(*jsonrpc.Request)
		if err != nil || isRequest && !request.IsCall() {
			continue
		}
		if isRequest {
			if m.requests++; m.requests > mostServerRequests {
				return errFlood
			}
		}
		return errors.Join(json.Compact(&m.pending, object), m.pending.WriteByte('\n'))
	}
}

// output is a server's standard output, of which only so much more may be read.
type output struct {
	in   *bufio.Reader
	left int
}

// available waits until there is something to read, and returns it unconsumed.
func (o *output) available() ([]byte, error) {
	if o.left <= 0 {
		return nil, errFlood
	}
	if _, err := o.in.Peek(1); err != nil {
		return nil, err
	}
	return o.in.Peek(o.in.Buffered())
}

func (o *output) consume(n int) {
	n, _ = o.in.Discard(n)
	o.left -= n
}

func (o *output) skipToObject() error {
	for {
		data, err := o.available()
		if err != nil {
			return err
		}
		noise, _, found := bytes.Cut(data, []byte("{"))
		if o.consume(len(noise)); found {
			return nil
		}
	}
}

// Read stops at each closing brace and line end, so that a decoder takes nothing
// beyond its object, or beyond the line on which it fails.
func (o *output) Read(p []byte) (int, error) {
	data, err := o.available()
	if end := bytes.IndexAny(data, "}\n"); end >= 0 {
		data = data[:end+1]
	}
	n := copy(p, data)
	o.consume(n)
	return n, err
}
