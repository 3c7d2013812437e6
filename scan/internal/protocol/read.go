package protocol

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	bufferSize    = 16 << 10
	byteOrderMark = "\xef\xbb\xbf"
)

// readLine returns the next line with its line ending, within the limits. before is the number
// of bytes already read of the message that the line belongs to. If the last line has no
// ending, it is returned together with the reader's error.
func (t *tap) readLine(r *bufio.Reader, before int) (string, error) {
	// Joining the parts once leaves far less garbage than a growing buffer does.
	var parts []string
	for size := int64(before); ; {
		part, err := r.ReadSlice('\n')
		size += int64(len(part))
		if err := t.charge(size, len(part)); err != nil {
			return "", err
		}
		if parts = append(parts, string(part)); !errors.Is(err, bufio.ErrBufferFull) {
			return strings.Join(parts, ""), err
		}
	}
}

// charge checks the limits and reserves memory after more of a message has been read. size is
// the message's length so far, and latest is the number of new bytes.
func (t *tap) charge(size int64, latest int) error {
	if limit := t.Limits.MessageBytes; size > limit {
		return t.fail(&LimitError{"the server sent a message of more than " + text.FormatSize(limit), "max_message"})
	}
	if limit := t.Limits.ServerBytes; t.received.Add(int64(latest)) > limit {
		return t.fail(&LimitError{"the server sent more than " + text.FormatSize(limit) + " in all", "max_bytes"})
	}
	return t.Lease.grow(t.ctx, t.kept.Load()+size, t.Clock.Pause)
}

func trim(s string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(s), byteOrderMark))
}

var stringOrNonFinite = text.LazyRegexp(`"(?:[^"\\]|\\.)*"?|NaN|-?Infinity`)

// withFiniteNumbers puts null in place of the NaN and Infinity that Python's
// encoder writes and JSON does not have.
func withFiniteNumbers(doc string) string {
	if !strings.Contains(doc, "NaN") && !strings.Contains(doc, "Infinity") {
		return doc
	}
	return stringOrNonFinite().ReplaceAllStringFunc(doc, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return "null"
	})
}

// feed is the stream that the SDK reads. It delivers whatever next returns, until next fails.
type feed struct {
	io.Closer
	tap    *tap
	next   func() (string, error)
	unread string
	err    error
}

func (f *feed) Read(p []byte) (n int, err error) {
	// This runs on a goroutine of the SDK's, where a panic would end the whole scan.
	defer func() {
		if cause := recover(); cause != nil {
			err = f.tap.fail(&MalformedError{"mcpsurvey itself failed on the server's output", fmt.Sprint(cause)})
		}
	}()
	for f.unread == "" {
		if f.err != nil {
			return 0, f.err
		}
		f.unread, f.err = f.next()
	}
	n = copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
