//go:build !windows && !((linux || darwin) && (amd64 || arm64))

package native

import "errors"

var errNoLoader = errors.New("Kiln loads libraries only on Windows, and on Linux and macOS for amd64 and arm64")

func load(string) (uintptr, error) { return 0, errNoLoader }

func symbol(uintptr, string) (uintptr, error) { return 0, errNoLoader }

// Call cannot be reached, since no library loads.
func Call(uintptr, ...uintptr) uintptr { panic(errNoLoader) }

// KeepSignals calls f.
func KeepSignals(f func()) { f() }
