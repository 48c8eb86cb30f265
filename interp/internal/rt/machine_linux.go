package rt

import (
	"math"
	"syscall"
)

// machineMemory returns the bytes of memory and swap, above which Linux refuses a mapping.
func machineMemory() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return math.MaxUint64
	}
	return (uint64(info.Totalram) + uint64(info.Totalswap)) * uint64(info.Unit) //nolint:unconvert // 32 bits wide on some machines
}
