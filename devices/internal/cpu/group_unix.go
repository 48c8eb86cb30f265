//go:build linux || darwin

package cpu

import (
	"os/exec"
	"syscall"
)

// runAsGroup is cmd.Run, after which nothing that cmd started is left. A compiler is a driver with
// children, and ending only the driver would leave those at work.
func runAsGroup(cmd *exec.Cmd) error {
	// The keeper leads the group, and ends it when its input closes. So that happens even if Kiln is killed.
	keeper := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := keeper.StdinPipe()
	if err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return err
	}
	group := keeper.Process.Pid
	end := func() error { return syscall.Kill(-group, syscall.SIGKILL) }
	defer func() {
		_, _ = end(), input.Close()
		_ = keeper.Wait() // until now its number could not be reused
	}()
	cmd.SysProcAttr, cmd.Cancel = &syscall.SysProcAttr{Setpgid: true, Pgid: group}, end
	return cmd.Run()
}
