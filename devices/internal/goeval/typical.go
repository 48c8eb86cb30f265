package goeval

import (
	"runtime"

	"github.com/kiln-nb/kiln/internal/device"
)

// Typical prints where the device has been excluded.
func Typical() device.Printer { return &backend{scratch: make([][]byte, runtime.NumCPU())} }
