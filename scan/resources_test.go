package scan

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestOurOwnShortageStopsTheScanAndBlamesNobody(t *testing.T) {
	noFiles := os.NewSyscallError("pipe", syscall.EMFILE)
	for _, err := range []error{
		&start.Error{Err: noFiles}, fmt.Errorf("installing: %w", noFiles), &fs.PathError{Op: "open", Err: noFiles},
		&web.NetError{Err: &net.OpError{Op: "dial", Err: noFiles}},
	} {
		s, j, stopped := newScanner(Options{}), &resolve.Job{Entry: corpus.Entry{Name: "innocent"}}, false
		s.stop = func() { stopped = true }
		s.finish(j, record.Failed(j, list.PhaseLaunch, err))
		if s.results[j].Status != manifest.Cancelled || !stopped || s.err == nil || !strings.Contains(s.err.Error(), "ulimit -n") {
			t.Errorf("%T: status %s, stopped %v, error %v", err, s.results[j].Status, stopped, s.err)
		}
	}
}

func TestALowFileLimitNarrowsThePools(t *testing.T) {
	if got := roomWithin(64); got != (room{launches: 1, remotes: 5}) {
		t.Errorf("64 files: %+v", got)
	}
	if got := roomWithin(1024); got.remotes < defaultRemoteJobs {
		t.Errorf("1024 files: %+v", got)
	}
	if p := start.NewPool(6, true, 2); cap(p.Starting) != 2 || cap(p.Alive) != 2 {
		t.Errorf("%d may start and %d may live", cap(p.Starting), cap(p.Alive))
	}
}
