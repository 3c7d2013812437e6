// Package spool stores the body of a report until its beginning can be written. Most reports
// begin with totals and ranks, which are known only once the last server has been graded.
package spool

import (
	"bytes"
	"io"
	"os"
)

const (
	// maxBuffered is the size at which a spool moves from memory to a temporary file. A small
	// survey never reaches it.
	maxBuffered = 1 << 20
	// writeSize is how many bytes a spool collects before each write, once it has a file.
	writeSize = 64 << 10
)

// Scratch makes spools, and removes their files when it is closed.
type Scratch struct {
	// Dir is the folder for the temporary files. If it is empty, the system's temporary folder
	// is used.
	Dir    string
	spools []*Spool
}

// New returns an empty spool.
func (s *Scratch) New() *Spool {
	s.spools = append(s.spools, &Spool{dir: s.Dir})
	return s.spools[len(s.spools)-1]
}

// Close removes the spools' files. It ignores errors, since their content is no longer needed.
func (s *Scratch) Close() {
	for _, each := range s.spools {
		if each.file != nil {
			_ = each.file.Close()
			_ = os.Remove(each.file.Name())
		}
	}
	s.spools = nil
}

// Spool is written once and then read, any number of times and concurrently.
// It keeps its first error and gives it to every reader, so writers need not check.
type Spool struct {
	dir string
	// The start of the content is in file, and flushed is its length. The rest is in buffer.
	file    *os.File
	flushed int64
	buffer  []byte
	err     error
}

// Span is the place of some bytes in a spool.
type Span struct{ from, to int64 }

func (s *Spool) Write(p []byte) (int, error) {
	if s.buffer = append(s.buffer, p...); len(s.buffer) >= maxBuffered || s.file != nil && len(s.buffer) >= writeSize {
		s.flush()
	}
	return len(p), nil
}

func (s *Spool) flush() {
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp(s.dir, ".scratch-"); s.err == nil {
			// The open file is unlinked now, so that nothing is left if the process is killed.
			// Windows does not allow that, so Close tries again.
			_ = os.Remove(s.file.Name())
		}
	}
	if s.err == nil {
		_, s.err = s.file.Write(s.buffer)
	}
	s.flushed, s.buffer = s.size(), s.buffer[:0]
	if cap(s.buffer) >= maxBuffered {
		s.buffer = nil
	}
}

func (s *Spool) size() int64 { return s.flushed + int64(len(s.buffer)) }

// Add appends what write produces, and returns its place.
func (s *Spool) Add(write func(io.Writer) error) Span {
	from := s.size()
	if err := write(s); s.err == nil {
		s.err = err
	}
	return Span{from, s.size()}
}

// AppendTo appends to data what one call of Add wrote.
func (s *Spool) AppendTo(data []byte, span Span) ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	start := len(data)
	data = append(data, make([]byte, span.to-span.from)...)
	_, err := io.ReadFull(s.section(span), data[start:])
	return data, err
}

// Reader reads the whole spool.
func (s *Spool) Reader() io.Reader { return s.section(Span{0, s.size()}) }

func (s *Spool) section(span Span) io.Reader {
	if s.err != nil {
		return failedReader{s.err}
	}
	inFile := io.NewSectionReader(s.file, span.from, max(min(span.to, s.flushed)-span.from, 0))
	return io.MultiReader(inFile, bytes.NewReader(s.buffer[max(span.from-s.flushed, 0):max(span.to-s.flushed, 0)]))
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
