package storage

import (
	"os"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kiln-nb/kiln/internal/ints"
)

// resident returns how much of a reservation has pages, or -1 if it is no longer mapped.
func resident(data []byte) (bytes int) {
	states := make([]byte, ints.CeilDiv(len(data), os.Getpagesize()))
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), uintptr(unsafe.Pointer(&states[0]))); errno != 0 {
		return -1
	}
	for _, state := range states {
		bytes += int(state&1) * os.Getpagesize()
	}
	return bytes
}

func TestDeactivationGivesPagesBack(t *testing.T) {
	const cells = 4 << 20
	for name, node := range map[string]*Node{
		"small blocks": Root().Child(Pointer, 0, []int{1 << 20}).Child(Dense, 0, []int{64}),
		"large blocks": Root().Child(Pointer, 0, []int{1 << 10}).Child(Dense, 0, []int{1 << 16}),
		"masks":        Root().Child(Pointer, 0, []int{1 << 16}).Child(Bitmasked, 0, []int{1 << 10}),
		"one mask":     Root().Child(Bitmasked, 0, []int{1 << 26}),
		"a list":       Root().Child(Dynamic, 0, []int{1 << 26}),
	} {
		f := placeInt32(node)
		for _, atOnce := range []bool{false, true} {
			for i := 0; i < cells; i += 64 {
				set(f, 1, i)
			}
			pages, bytes := resident(f.Memory().data), f.Bytes()
			if min(pages, bytes) < cells || max(pages, bytes) > 3*4*cells {
				t.Errorf("%s: %d cells take %d bytes, and Bytes says %d", name, cells, pages, bytes)
			}
			for i := 0; i < cells && !atOnce; i += 64 {
				f.Deactivate([]int{i})
			}
			if atOnce {
				f.DeactivateAll()
			}
			if left := resident(f.Memory().data); left > pages/5 || f.Bytes() > bytes/100 {
				t.Errorf("%s: %d of %d bytes are left, and Bytes says %d", name, left, pages, f.Bytes())
			}
			checkAllFree(t, f.Memory())
		}
	}
}

func TestAnUnreachableTreeIsFreed(t *testing.T) {
	for _, withPointer := range []bool{false, true} {
		f := placeInt32(Root().Child(Pointer, 0, []int{1 << 10}).Child(Dense, 0, []int{1 << 12}))
		set(f, 1, 0)
		p, layout, data := new(int32), f.mustLayout(), f.Memory().data
		if withPointer {
			p = (*int32)(f.Ptr([]int{5}))
		}
		for tries := 0; resident(data) > 0; tries++ {
			if runtime.GC(); tries == 1000 {
				t.Fatal("its memory is still there")
			}
			time.Sleep(time.Millisecond)
		}
		*p = 3 // must not crash
		runtime.KeepAlive(layout)
	}
}
