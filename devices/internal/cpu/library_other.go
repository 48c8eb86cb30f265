//go:build !linux && !darwin

package cpu

import (
	"errors"
	"os/exec"
)

var errNoLoader = errors.New("Kiln loads compiled C only on Linux and macOS; on Windows, run it under WSL")

type library uintptr

func prepareLoader() error { return errNoLoader }

func openLibrary(string, []byte) (library, error) { return 0, errNoLoader }

func (library) symbol(string) (uintptr, error) { return 0, errNoLoader }

func runAsGroup(*exec.Cmd) error { return errNoLoader }
