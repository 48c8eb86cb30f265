//go:build !linux

package rt

// machineMemory returns more bytes than any desktop machine has.
func machineMemory() uint64 { return 1 << 42 }
