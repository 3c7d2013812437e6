package scan

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestOurOwnShortageStopsTheScanAndBlamesNobody(t *testing.T) {
	noFiles := os.NewSyscallError("pipe", syscall.EMFILE)
	for _, err := range []error{
		&launchError{err: noFiles}, &installError{err: noFiles}, &fileError{err: noFiles, unreadable: true},
		&web.NetError{Err: &net.OpError{Op: "dial", Err: noFiles}},
	} {
		s, j, stopped := newScanner(Options{}), &job{Entry: &corpus.Entry{Name: "innocent"}}, false
		s.stop = func() { stopped = true }
		s.finish(j, j.failed(phaseLaunch, err))
		if j.capture.Status != manifest.Cancelled || !stopped || s.err == nil || !strings.Contains(s.err.Error(), "ulimit -n") {
			t.Errorf("%T: status %s, stopped %v, error %v", err, j.capture.Status, stopped, s.err)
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
	if p := newLaunchPool(6, true, 2); cap(p.starting) != 2 || cap(p.alive) != 2 {
		t.Errorf("%d may start and %d may live", cap(p.starting), cap(p.alive))
	}
}
