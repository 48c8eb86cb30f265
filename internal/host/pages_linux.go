package host

import "golang.org/x/sys/unix"

// preferHugePages makes a large buffer several times cheaper to touch for the first time.
func preferHugePages(data []byte) {
	if len(data) >= 4<<20 {
		_ = unix.Madvise(data, unix.MADV_HUGEPAGE) // only advice
	}
}
