// Package mpitest starts programs under mpirun, for tests.
package mpitest

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// Command returns mpirun with those arguments. A job that hangs is ended. KILN_TEST_MPIRUN names the launcher,
// and without that the test is skipped if there is none on the PATH.
func Command(t *testing.T, args ...string) *exec.Cmd {
	launcher := os.Getenv("KILN_TEST_MPIRUN")
	if launcher == "" {
		var err error
		if launcher, err = exec.LookPath("mpirun"); err != nil {
			t.Skip("there is no mpirun")
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, launcher, args...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	return cmd
}
