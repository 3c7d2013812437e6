package install

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// A compiler needs more room than a server does.
const (
	buildMemoryBytes  = 4 << 30
	buildScratchBytes = 2 << 30
)

// A buildStep is the only way in which an install runs a package's code. It runs in
// the full sandbox with no network, and can write to none of the host's files. It
// hands its results back as a tar archive on its standard output.
type buildStep struct {
	// subject names what is built, for errors.
	subject string
	spec    sandbox.Spec
	// into is the folder that receives the archive's regular files, and accepts says
	// which names it takes. The package's code can write anything to the archive.
	into     string
	accepts  func(name string) bool
	maxBytes int64
}

// run returns the names of the files that it received.
func (b buildStep) run(ctx context.Context) (received []string, err error) {
	var log tail
	b.spec.Build, b.spec.Stderr, b.spec.MemoryBytes, b.spec.ScratchBytes = true, &log, buildMemoryBytes, buildScratchBytes
	p, err := sandbox.Start(ctx, b.spec)
	if errors.Is(err, sandbox.ErrUnavailable) {
		return nil, NeedsBuild.errorf("%s must be built, which needs the full sandbox: %s", b.subject, sandbox.Obstacle())
	}
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.Stdin.Close()
	// An archive that is cut short belongs to a step that failed, and its log says why.
	if received, err = b.receive(ctx, p.Stdout); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("receiving the build of %s: %w", b.subject, err))
	}
	_, _ = io.Copy(io.Discard, p.Stdout)
	<-p.Done()
	if o := (outcome{log: string(log), exit: p.Exit()}); o.failed() || err != nil {
		return nil, cmp.Or(ctx.Err(), NeedsBuild.errorf("%s could not be built in the sandbox: %s", b.subject, buildComplaint(o, p.AtLimit())))
	}
	return received, nil
}

func (b buildStep) receive(ctx context.Context, stream io.Reader) (received []string, err error) {
	u, err := newUnpacker(ctx, b.into, installQuota(b.maxBytes))
	if err != nil {
		return nil, err
	}
	defer u.close()
	err = u.readTar(stream, func(name string, header *tar.Header, content io.Reader) error {
		if header.Typeflag != tar.TypeReg || !b.accepts(name) {
			return nil
		}
		if err := u.file(name, fs.FileMode(header.Mode), content); err != nil {
			return errors.Join(err, u.remove(name))
		}
		received = append(received, name)
		return nil
	})
	return received, err
}

var compilerError = text.LazyRegexp(`(?m)\bfatal error: .*|\b(?:error|getaddrinfo)\b:? (?:can't find|E[A-Z_]+ ).*`)

// buildComplaint picks the line of a build's log that best explains its failure: a
// missing header, tool or network if the log names one, and otherwise its last line.
func buildComplaint(o outcome, atLimit bool) string {
	if atLimit {
		return o.exit
	}
	log := strings.TrimSpace(o.log)
	line := cmp.Or(compilerError().FindString(log), log[strings.LastIndex(log, "\n")+1:], o.exit)
	return text.Clip(text.Line(line), maxCauseLength)
}
