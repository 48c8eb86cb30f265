package rt

import (
	"sync/atomic"
	"unsafe"
)

// A goroutine keeps the frames of finished calls for its next ones, in a list for each function.
// Nothing can point into such a frame: go/ssa puts a variable on the heap if its address is taken.
const (
	spareLists = 64   // functions take them in turn, and one that finds another's frames drops them
	maxSpares  = 1024 // in one list
)

var listsGiven atomic.Uint32

// giveList lets b's frames be reused, unless a range-over-func body might outlive one with its defer stack.
func (b *Body) giveList() {
	if b.list == 0 && !b.LendsDefers {
		b.list = uint8(1 + listsGiven.Add(1)%(spareLists-1))
	}
}

// newFrame returns a frame for b whose registers are zero.
func (t *thread) newFrame(b *Body) *Frame {
	list := &t.spares[b.list%spareLists]
	if fr := *list; fr != nil && fr.Body == b {
		*list = fr.Parent
		return fr
	}
	fr := (*Frame)(b.Frame.New())
	fr.Body = b
	return fr
}

// release takes back a frame whose results have been read. In a list, Parent is the next and depth is how many follow.
func (t *thread) release(fr *Frame) {
	b := fr.Body
	if b.list == 0 {
		return
	}
	list := &t.spares[b.list%spareLists]
	next := *list
	b.Frame.clear(unsafe.Pointer(fr))
	if next != nil && next.Body == b && next.depth < maxSpares {
		fr.Parent, fr.depth = next, next.depth+1
	}
	fr.Body, *list = b, fr
}
