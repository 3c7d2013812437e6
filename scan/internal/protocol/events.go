package protocol

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

// eventFilter rewrites an event stream into one that the SDK accepts. It drops keep-alive
// events and malformed lines, and replaces each message with a small, well-formed one.
type eventFilter struct {
	tap          *tap
	lines        *bufio.Reader
	oldTransport bool
	sawEndpoint  bool
}

type event struct {
	name, id, retry, data string
}

// next reads one event and returns what the SDK is to see of it.
func (f *eventFilter) next() (string, error) {
	const maxFieldBytes = 8 << 10
	e, err := f.read()
	var out strings.Builder
	switch {
	case e.name == "endpoint" && !f.oldTransport:
		return "", f.tap.fail(ErrOldTransport)
	case e.name == "endpoint" && !f.sawEndpoint && len(e.data) < maxFieldBytes && !strings.Contains(e.data, "\n"):
		f.sawEndpoint = true
		fmt.Fprintf(&out, "event: endpoint\ndata: %s\n\n", e.data)
	case e.data == "", f.oldTransport && !f.sawEndpoint:
	default:
		forward, ok := f.tap.receive(e.data)
		if !ok {
			f.tap.note("stream-noise")
		}
		for _, substitute := range forward {
			fmt.Fprintf(&out, "data: %s\n\n", substitute)
		}
	}
	// The id and retry fields let the SDK resume a stream that the server closes early.
	if !f.oldTransport && e.id != "" && len(e.id) < maxFieldBytes {
		fmt.Fprintf(&out, "id: %s\nretry: %s\n\n", e.id, e.retry)
	}
	return out.String(), err
}

func (f *eventFilter) read() (e event, err error) {
	var more strings.Builder
	for err == nil {
		var line string
		line, err = f.tap.readLine(f.lines, len(e.data))
		if line = trim(line); line == "" {
			break
		}
		field, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimSpace(value); field {
		case "event":
			e.name = value
		case "id":
			e.id = value
		case "retry":
			if _, err := strconv.ParseUint(value, 10, 31); err == nil {
				e.retry = value
			}
		case "data":
			if e.data == "" {
				e.data = value
				continue
			}
			if more.Len() == 0 {
				more.WriteString(e.data)
			}
			more.WriteByte('\n')
			more.WriteString(value)
			e.data = more.String()
		}
	}
	return e, err
}
