//go:build !((linux || darwin) && (amd64 || arm64))

package mpi

import "errors"

var errNoLoader = errors.New("MPI is loaded only on Linux and macOS, for amd64 and arm64")

func load(string) (uintptr, error) { return 0, errNoLoader }

func symbol(uintptr, string) (uintptr, error) { return 0, errNoLoader }

func invoke(uintptr, ...uintptr) uintptr { panic(errNoLoader) }

func saveSignals() (restore func()) { return func() {} }
