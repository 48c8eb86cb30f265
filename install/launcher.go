package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// Where "go run" leaves a binary: in its work folder, or in the build cache, which is trimmed.
var temporary = regexp.MustCompile(`/go-build\d+/|/[0-9a-f]{64}-d/`)

// thisProgram returns the path of the running program, through the link by which it was
// called, if any. Package managers upgrade by pointing such a link at a new folder.
func thisProgram(calledAs string) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath(calledAs); err == nil && sameFile(found, program) {
		return filepath.Abs(found)
	}
	return program, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// Jupyter reads a kernelspec once for each kernel, however often that restarts. This script is read every time.
const launcherScript = `#!/bin/sh
# Written by "kiln install".
kiln=%s
if [ ! -x "$kiln" ]; then
	if ! command -v kiln >/dev/null; then
		printf '%%s is gone, and there is no kiln on PATH. Run "kiln install" with the new one.\n' "$kiln" >&2
		exit 127
	fi
	printf '%%s is gone; starting %%s instead.\n' "$kiln" "$(command -v kiln)" >&2
	kiln=kiln
fi
exec "$kiln" "$@"
`

// writeLauncher puts in the kernelspec's folder what is needed to start program, and returns what Jupyter should run.
func writeLauncher(folder, program string) (launcher string, err error) {
	if program, err = lasting(folder, program); err != nil || runtime.GOOS == "windows" {
		return program, err
	}
	launcher = filepath.Join(folder, "launch")
	quoted := "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	return launcher, maybe.WriteFile(launcher, fmt.Appendf(nil, launcherScript, quoted), 0o755)
}

// lasting copies a temporary binary into folder. Any other is left in place, so that upgrading it upgrades the kernel.
func lasting(folder, program string) (string, error) {
	copied := filepath.Join(folder, "kiln")
	if runtime.GOOS == "windows" {
		copied += ".exe"
	}
	if !temporary.MatchString(filepath.ToSlash(program)) {
		if !sameFile(copied, program) {
			_ = os.Remove(copied) // at worst an earlier "go run" goes on taking up room
		}
		return program, nil
	}
	binary, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	return copied, maybe.WriteFile(copied, binary, 0o755)
}
