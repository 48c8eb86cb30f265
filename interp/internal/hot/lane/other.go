//go:build !((linux || darwin) && (amd64 || arm64)) || race

package lane

// Unavailable says why no Lane can be taken in this build, if that is so.
const Unavailable = "plain Go is compiled only on Linux and macOS, for x86-64 and arm64, and not under the race detector"

// Bridge is absent.
var Bridge uintptr

func (*Lane) run() {}

// Shrink does nothing.
func (*Lane) Shrink() {}

func reserve() []byte { return nil }
