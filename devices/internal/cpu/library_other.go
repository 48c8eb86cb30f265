//go:build !linux && !darwin

package cpu

import (
	"errors"
	"os/exec"

	"github.com/kiln-nb/kiln/internal/native"
)

var errNoLoader = errors.New("Kiln loads compiled C only on Linux and macOS; on Windows, run it under WSL")

func prepareLoader() error { return errNoLoader }

func openLibrary(string, []byte) (*native.Library, error) { return nil, errNoLoader }

func runAsGroup(*exec.Cmd) error { return errNoLoader }
