//go:build unix

package host

import "golang.org/x/sys/unix"

func mapMemory(bytes int) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		preferHugePages(data)
	}
	return data, err
}

func unmapMemory(data []byte) {
	_ = unix.Munmap(data) // fails only for memory that was never mapped
}
