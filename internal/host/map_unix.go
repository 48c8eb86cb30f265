//go:build unix

package host

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func mapMemory(bytes int) ([]byte, error) {
	if err := claim(bytes); err != nil {
		return nil, err
	}
	data, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		mapped.Add(-int64(bytes))
		return nil, fmt.Errorf("the system refused %d bytes of memory: %w", bytes, err)
	}
	preferHugePages(data)
	return data, nil
}

func unmapMemory(data []byte) {
	mapped.Add(-int64(len(data)))
	_ = unix.Munmap(data) // fails only for memory that was never mapped
}
