package opencl

import (
	"slices"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
)

// A timing is a launch that somebody wants to hear of, and an event for each of its pieces.
type timing struct {
	receipt device.Receipt
	events  []uintptr
}

// report settles t's receipt once its pieces have ended.
func (b *backend) report(t *timing) {
	if len(t.events) == 0 {
		t.receipt.Took(0)
		return
	}
	b.reporting.Lock()
	b.timings = append(b.timings, t)
	b.reporting.Unlock()
	b.settle()
}

// settle reports the launches that have ended, by the device's own clock.
func (b *backend) settle() {
	b.reporting.Lock()
	defer b.reporting.Unlock()
	for len(b.timings) > 0 {
		t := b.timings[0]
		switch state := int32(b.cl.getEventInfo.number(t.events[len(t.events)-1], eventState)); {
		case state > 0: // it has not ended
			return
		case state < 0:
			b.lose(b.cl.launch.check(state))
		}
		var took time.Duration
		for _, event := range t.events {
			took += time.Duration(b.cl.getProfilingInfo.number(event, eventEnd) - b.cl.getProfilingInfo.number(event, eventStart))
			b.cl.releaseEvent.release(event)
		}
		t.receipt.Took(took)
		b.timings = slices.Delete(b.timings, 0, 1)
	}
}
