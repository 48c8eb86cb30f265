// Package child starts programs that an interrupt stops, with all that they have started.
package child

import (
	"context"
	"os/exec"
	"time"
)

// grace is how long an interrupted program gets to tidy up.
const grace = 250 * time.Millisecond

// Command is exec.CommandContext for a program whose children must stop with it.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	stopTogether(cmd)
	cmd.WaitDelay = 2 * grace
	return cmd
}
