// Package install makes Kiln known to Jupyter, and sets up JupyterLab where there is none.
package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/google/renameio/v2/maybe"
)

// Where "go run" leaves a binary: in its work folder, or in the build cache, which is trimmed.
var temporary = regexp.MustCompile(`/go-build\d+/|/[0-9a-f]{64}-d/`)

// Register writes the kernelspec "kiln", which starts the running program, and
// returns its folder. That is under prefix/share/jupyter or, if prefix is empty,
// among the user's own kernels.
func Register(prefix string) (folder string, err error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	return register(prefix, program)
}

func register(prefix, program string) (folder string, err error) {
	if folder, err = specFolder(prefix); err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", fmt.Errorf("cannot make the kernelspec's folder: %w", err)
	}
	// A lasting binary is not copied, so that upgrading it upgrades the kernel.
	if temporary.MatchString(filepath.ToSlash(program)) {
		binary, err := os.ReadFile(program)
		if err != nil {
			return "", err
		}
		program = filepath.Join(folder, filepath.Base(program))
		if err := maybe.WriteFile(program, binary, 0o755); err != nil {
			return "", err
		}
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":                    []string{program, "kernel", "-f", "{connection_file}"},
		"display_name":            "Go (Kiln)",
		"language":                "go",
		"kernel_protocol_version": "5.5",
		"metadata":                map[string]any{"debugger": true},
		// A signal would also reach the C compiler, and there is none on Windows.
		"interrupt_mode": "message",
	}, "", "  ")
	if err != nil {
		return "", err
	}
	return folder, maybe.WriteFile(filepath.Join(folder, "kernel.json"), append(spec, '\n'), 0o644)
}

// Unregister removes what Register wrote for the same prefix, and returns the folder.
func Unregister(prefix string) (folder string, err error) {
	if folder, err = specFolder(prefix); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(folder, "kernel.json")); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no kernel is installed in %s", folder)
	}
	return folder, os.RemoveAll(folder)
}

func specFolder(prefix string) (folder string, err error) {
	data := filepath.Join(prefix, "share", "jupyter")
	if prefix == "" {
		if data, err = userData(); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(data, "kernels", "kiln"))
}

// userData returns what "jupyter --data-dir" would print.
func userData() (string, error) {
	if folder := os.Getenv("JUPYTER_DATA_DIR"); folder != "" {
		return folder, nil
	}
	if runtime.GOOS == "windows" {
		roaming, err := os.UserConfigDir()
		return filepath.Join(roaming, "jupyter"), err
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"), err
}
