// Package install makes Kiln known to Jupyter, and sets up JupyterLab where there is none.
package install

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/renameio/v2/maybe"
)

// Jupyter finds these by their names. The PNG files are the SVG as "resvg -w 32" and "resvg -w 64" draw it.
//
//go:embed logo
var logos embed.FS

// Register writes the kernelspec "kiln", which starts the running program, and
// returns its folder. That is under prefix/share/jupyter or, if prefix is empty,
// among the user's own kernels. An earlier one's display name and added settings are kept.
func Register(prefix string) (folder string, err error) {
	program, err := thisProgram(os.Args[0])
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
	launcher, err := writeLauncher(folder, program)
	if err != nil {
		return "", err
	}
	if err := writeLogos(folder); err != nil {
		return "", err
	}
	return folder, writeSpec(filepath.Join(folder, "kernel.json"), launcher)
}

func writeLogos(folder string) error {
	return fs.WalkDir(logos, "logo", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		picture, err := logos.ReadFile(path)
		if err != nil {
			return err
		}
		return maybe.WriteFile(filepath.Join(folder, entry.Name()), picture, 0o644)
	})
}

func writeSpec(path, launcher string) error {
	var earlier map[string]any
	if text, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(text, &earlier) // Jupyter cannot use a broken one either, and installing again is the cure
	}
	metadata := map[string]any{}
	if kept, ok := earlier["metadata"].(map[string]any); ok {
		metadata = kept
	}
	metadata["debugger"] = true

	spec := map[string]any{"display_name": "Go (Kiln)"}
	maps.Copy(spec, earlier)
	maps.Copy(spec, map[string]any{
		"argv":                    []string{launcher, "kernel", "-f", "{connection_file}"},
		"language":                "go",
		"kernel_protocol_version": "5.5",
		"metadata":                metadata,
		// A signal would also reach the C compiler, and there is none on Windows.
		"interrupt_mode": "message",
	})
	text, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, append(text, '\n'), 0o644)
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
