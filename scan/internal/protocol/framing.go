package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const quirkFramed = "content-length"

// Some servers frame each message on stdio as language servers do: a
// Content-Length header, a blank line, and that many bytes with no line break.

// takeHeader reports whether line belongs to the headers of a frame.
func (f *stdoutFilter) takeHeader(line string) bool {
	if line == "" || line[0] != 'C' && line[0] != 'c' {
		return false
	}
	name, value, _ := strings.Cut(line, ":")
	if length, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err == nil && strings.EqualFold(name, "Content-Length") {
		f.frameLength = length
		return true
	}
	return f.frameLength > 0 && strings.EqualFold(name, "Content-Type")
}

// readMessage returns the next line. If that line begins a frame, it returns the frame's body
// instead.
func (f *stdoutFilter) readMessage() (raw string, err error) {
	raw, err = f.tap.readLine(f.lines, f.indented.Len())
	line := trim(raw)
	if f.takeHeader(line) {
		return "", err
	}
	length := f.frameLength
	f.frameLength = 0
	// A server that logs its HTTP traffic prints Content-Length headers too, so only a JSON
	// body counts as a frame.
	if length <= 0 || line != "" || err != nil || !startsWith(f.lines, "{[") {
		return raw, err
	}
	f.tap.note(quirkFramed)
	return f.tap.readExactly(f.lines, length)
}

// readExactly reads length bytes within the limits.
func (t *tap) readExactly(r *bufio.Reader, length int64) (string, error) {
	var parts []string
	for size := int64(0); size < length; {
		part, err := r.Peek(int(min(length-size, int64(r.Size()))))
		size += int64(len(part))
		if err := t.charge(size, len(part)); err != nil {
			return "", err
		}
		parts = append(parts, string(part))
		if _, _ = r.Discard(len(part)); err != nil {
			return strings.Join(parts, ""), err
		}
	}
	return strings.Join(parts, ""), nil
}

// considerFraming proposes a retry with Content-Length frames in two cases: the server wrote
// frames and did not understand our lines, or it read a plain initialize and never answered.
func (t *tap) considerFraming(l *Listing, heard bool) {
	if l.Phase != PhaseConnect || t.Handshake.framed {
		return
	}
	ignoredUs := heard && t.Handshake.probe == probeFatal && errors.Is(l.Err, clock.ErrTimeout)
	if ignoredUs || slices.Contains(l.Quirks, quirkFramed) {
		l.Retry = &Handshake{asked: lastHandshakeRevision, offered: true, framed: true}
	}
}

// framed wraps one line that the SDK wrote in a frame.
func framed(line []byte) []byte {
	body := bytes.TrimSpace(line)
	return fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

// lineFeeds converts the line endings of an event stream to LF. The standard also allows CR
// and CRLF.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

func (r *lineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if !r.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	out := p[:0]
	for _, b := range p[:n] {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !r.afterCR:
			out = append(out, b)
		}
		r.afterCR = b == '\r'
	}
	return len(out), err
}
