package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// A child is a server in a job object. Windows kills a job's processes when
// its last handle closes, as it does when the scanner dies.
type child struct {
	cmd     *exec.Cmd
	scratch string
	job     windows.Handle
	killing sync.Once
}

// spawn starts the server itself, since Windows needs no warden. If that fails, nothing is left
// to release.
func (c *child) spawn(_ context.Context, plan warden.Plan, theirs streams, _ []*os.File, _ func(Interior) error) (err error) {
	c.scratch = plan.Scratch
	defer func() {
		if err != nil {
			c.kill()
			_ = c.release()
		}
	}()
	if c.job, err = newJob(plan.Limits); err != nil {
		return fmt.Errorf("creating a job object: %w", err)
	}
	c.cmd = &exec.Cmd{
		Path: plan.Path, Args: plan.Argv, Dir: plan.Dir, Env: plan.Env,
		Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2],
		// The server starts suspended, so that it cannot start a child before it has joined
		// the job.
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP},
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	if err := c.joinJob(); err != nil {
		_ = c.cmd.Process.Kill()
		_ = c.cmd.Wait()
		return fmt.Errorf("starting %s in a job object: %w", plan.Path, err)
	}
	return nil
}

func newJob(wanted warden.Limits) (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	basic := &limits.BasicLimitInformation
	basic.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if wanted.Tasks > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS | windows.JOB_OBJECT_LIMIT_JOB_MEMORY
		basic.ActiveProcessLimit, limits.JobMemoryLimit = uint32(wanted.Tasks), uintptr(wanted.MemoryBytes)
	}
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

// joinJob puts the suspended server in its job and lets it run.
func (c *child) joinJob() error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(c.cmd.Process.Pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(c.job, process); err != nil {
		return err
	}
	// os/exec does not keep the handle of the thread that ResumeThread would need.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (c *child) kill() {
	c.killing.Do(func() {
		_ = windows.TerminateJobObject(c.job, 1)
		_ = windows.CloseHandle(c.job)
	})
}

func (c *child) wait() warden.Ended {
	_ = c.cmd.Wait()
	c.kill()
	return warden.Ended{Exit: c.cmd.ProcessState.String()}
}

// release removes the server's scratch folder. It retries for a while, because a dying process
// keeps the folder in use.
func (c *child) release() (err error) {
	for range 40 {
		if err = os.RemoveAll(c.scratch); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
