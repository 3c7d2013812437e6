package service

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// lastAnswersWait is how long calls have to finish once the input has ended.
const lastAnswersWait = 5 * time.Second

// stdio is an MCP transport that carries one JSON message on each line. The SDK's own
// transport closes at the first line that it cannot parse, and drops pending answers when its
// input ends. This one answers a bad line with an error, and waits for pending answers.
type stdio struct {
	in       *bufio.Reader
	messages chan jsonrpc.Message
	// closed is cancelled when the connection ends, and Read then returns its cause.
	closed context.Context
	hangUp context.CancelCauseFunc

	mu   sync.Mutex
	out  io.Writer
	open map[jsonrpc.ID]*exchange
	// readErr is set once the input has ended.
	readErr error
}

// An exchange collects the answers to one line of input. A batch has several, which must be
// sent together.
type exchange struct {
	batch   bool
	answers [][]byte
	due     int
}

func newStdio(in io.Reader, out io.Writer) *stdio {
	c := &stdio{in: bufio.NewReader(in), out: out, messages: make(chan jsonrpc.Message), open: map[jsonrpc.ID]*exchange{}}
	c.closed, c.hangUp = context.WithCancelCause(context.Background())
	return c
}

func (c *stdio) Connect(context.Context) (mcp.Connection, error) {
	go func() {
		err := c.readAll()
		time.AfterFunc(lastAnswersWait, func() { c.hangUp(err) })
		c.mu.Lock()
		defer c.mu.Unlock()
		c.readErr = err
		c.hangUpIfDone()
	}()
	return c, nil
}

// hangUpIfDone ends the connection once the input has ended and every call has its answer. The
// caller must hold mu.
func (c *stdio) hangUpIfDone() {
	if c.readErr != nil && len(c.open) == 0 {
		c.hangUp(c.readErr)
	}
}

func (c *stdio) SessionID() string { return "" }

func (c *stdio) Close() error {
	c.hangUp(io.EOF)
	return nil
}

func (c *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.closed.Done():
		return nil, context.Cause(c.closed)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *stdio) readAll() error {
	for {
		line, readErr := c.readLine()
		messages, err := c.accept(line)
		if err != nil {
			return err
		}
		for _, message := range messages {
			select {
			case c.messages <- message:
			case <-c.closed.Done():
				return io.EOF
			}
		}
		if readErr != nil {
			return readErr
		}
	}
}

// readLine reads one line. Once the line is longer than maxRequestBytes, the rest is
// discarded.
func (c *stdio) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = c.in.ReadSlice('\n'); len(line) <= maxRequestBytes {
			line = append(line, part...)
		}
	}
	return line, err
}

// accept returns the valid messages in a line, and sends an error reply for anything in it
// that is invalid.
func (c *stdio) accept(line []byte) (messages []jsonrpc.Message, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(line) > maxRequestBytes {
		return nil, c.send(refusal(jsonrpc.CodeInvalidRequest, "the line is longer than "+text.FormatSize(maxRequestBytes)))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil, nil
	}
	if !json.Valid(line) {
		return nil, c.send(refusal(jsonrpc.CodeParseError, "the line is not JSON"))
	}
	var items []json.RawMessage
	x := &exchange{batch: json.Unmarshal(line, &items) == nil && len(items) > 0}
	if !x.batch {
		items = []json.RawMessage{line}
	}
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		if err != nil {
			x.answers = append(x.answers, refusal(jsonrpc.CodeInvalidRequest, "this is not a JSON-RPC message"))
			continue
		}
		if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() {
			if c.open[call.ID] != nil {
				x.answers = append(x.answers, refusal(jsonrpc.CodeInvalidRequest, "a request with this id is still open"))
				continue
			}
			c.open[call.ID] = x
			x.due++
		}
		messages = append(messages, message)
	}
	return messages, c.sendIfComplete(x)
}

func refusal(code int, why string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, why)
}

func (c *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	response, ok := message.(*jsonrpc.Response)
	if !ok || c.open[response.ID] == nil {
		return c.send(data)
	}
	x := c.open[response.ID]
	delete(c.open, response.ID)
	x.answers, x.due = append(x.answers, data), x.due-1
	defer c.hangUpIfDone()
	return c.sendIfComplete(x)
}

func (c *stdio) sendIfComplete(x *exchange) error {
	switch {
	case x.due > 0 || len(x.answers) == 0:
		return nil
	case x.batch:
		return c.send(fmt.Appendf(nil, "[%s]", bytes.Join(x.answers, []byte(","))))
	}
	return c.send(x.answers[0])
}

func (c *stdio) send(line []byte) error {
	_, err := c.out.Write(append(line, '\n'))
	return err
}
