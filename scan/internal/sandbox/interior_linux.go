package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// passInterior receives the server's home folder and network sockets from the warden, passes
// them to seal, and then lets the server start.
func (c *child) passInterior(seal func(Interior) error) error {
	const parts = 4
	_ = c.relay.SetReadDeadline(time.Now().Add(time.Minute))
	files, err := c.receiveFiles(parts)
	_ = c.relay.SetReadDeadline(time.Time{})
	defer closeAll(files...)
	if err == nil && len(files) != parts {
		err = unix.EMFILE
	}
	if errors.Is(err, errWardenGone) {
		// The warden failed, and its next report will give the reason.
		return nil
	}
	if err != nil {
		return err
	}
	in := Interior{UID: os.Geteuid(), GID: os.Getegid()}
	if c.plan.Layers.AsNobody {
		in.UID, in.GID = warden.Nobody, warden.Nobody
	}
	var errs [parts]error
	in.Home, errs[0] = os.OpenRoot(fmt.Sprint("/proc/self/fd/", files[0].Fd()))
	in.DNS, errs[1] = net.FilePacketConn(files[1])
	in.HTTP, errs[2] = net.FileListener(files[2])
	in.HTTPS, errs[3] = net.FileListener(files[3])
	if err := errors.Join(errs[:]...); err != nil {
		in.Close()
		return err
	}
	if err := seal(in); err != nil {
		return err
	}
	_, err = c.relay.Write([]byte{0})
	return err
}

// envFiles finds the .env files among the user's paths and at the top of the
// user's folders, from which a server would load real credentials.
func (v *viewer) envFiles(s Spec) (files []string) {
	for path, shown := range v.shown {
		if !shown.own || shown.source != path || slices.Contains(s.Visible, path) {
			continue
		}
		for _, candidate := range append(glob(path, "*"), path) {
			name := filepath.Base(candidate)
			if !strings.HasPrefix(name, ".env") && !strings.HasSuffix(name, ".env") {
				continue
			}
			file, err := realPath(candidate)
			if info, _ := os.Stat(file); err == nil && info != nil && info.Mode().IsRegular() && v.reveals(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func (v *viewer) reveals(file string) bool {
	for path, shown := range v.shown {
		if shown.source == path && within(file, path) {
			return true
		}
	}
	return false
}
