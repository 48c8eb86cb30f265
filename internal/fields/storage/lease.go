package storage

import (
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/host"
)

// A launch on the host can fill the memory quicker than anything that watches it. So it takes blocks only up to the
// word at limitAt. There it leaves the size that it needs at askAt, and waits for Go to move the limit or to refuse.

const (
	// refused is at askAt whenever no answer would come.
	refused = -1
	// A lease is this part of the process's memory limit, so filling all of that takes as many waits.
	leasesInLimit = 32
	answerEvery   = 5 * time.Millisecond
)

// A lessor answers a heap's launches. It takes no lock of their Memory, since Go may hold that while it waits for their blocks.
type lessor struct {
	sync.Mutex
	launches  int
	answering bool
}

func leaseUnits() int { return host.Measure().Limit() / leasesInLimit / unit }

// beginLease is called before a launch that may write, and endLease after it.
func (h *heap) beginLease() {
	h.lessor.Lock()
	defer h.lessor.Unlock()
	if h.lessor.launches++; int(h.hostWord(limitAt).Load()) >= h.end {
		return
	}
	if h.hostWord(askAt).CompareAndSwap(refused, 0); !h.lessor.answering {
		h.lessor.answering = true
		time.AfterFunc(answerEvery, h.answer)
	}
}

func (h *heap) endLease() {
	h.lessor.Lock()
	defer h.lessor.Unlock()
	if h.lessor.launches--; h.lessor.launches == 0 {
		h.hostWord(askAt).Store(refused)
	}
}

// answer repeats for as long as it finds a launch running.
func (h *heap) answer() {
	h.lessor.Lock()
	defer h.lessor.Unlock()
	if h.lessor.answering = h.lessor.launches > 0; !h.lessor.answering {
		return
	}
	time.AfterFunc(answerEvery, h.answer)
	ask := h.hostWord(askAt)
	if needed := int(ask.Load()); needed > 0 {
		if h.extendLease(needed) {
			ask.Store(0)
		} else {
			ask.Store(refused)
		}
	}
}

// extendLease asks for the room of one lease even for a larger block, since most of that may never be touched.
func (h *heap) extendLease(needed int) bool {
	top, lease := h.lastTop()/unit, leaseUnits()
	if top+needed > h.end || host.MakeRoom(lease*unit) != nil {
		return false
	}
	h.hostWord(limitAt).Store(int32(min(top+max(lease, needed), h.end)))
	return true
}
