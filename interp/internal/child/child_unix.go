//go:build unix

package child

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// Shell returns a command that has bash, or else sh, run line.
func Shell(ctx context.Context, line string) *exec.Cmd {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	return Command(ctx, shell, "-c", "--", line)
}

func stopTogether(cmd *exec.Cmd) {
	// A session of its own also keeps it from waiting on the server's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		group := -cmd.Process.Pid
		err := syscall.Kill(group, syscall.SIGINT)
		time.Sleep(grace)
		_ = syscall.Kill(group, syscall.SIGKILL) // fails if all have gone
		return err
	}
}
