package device

import (
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Transfer is a copy in progress. It is nil if nobody wants to hear of it.
type Transfer events.Event

// BeginCopy notes that bytes are about to be copied, for the user's line at. A nil device is Go's own memory.
func BeginCopy(from, to *Device, bytes int, at origin.Pos) *Transfer {
	if !events.Traced() {
		return nil
	}
	route := new(events.Route)
	if from != nil {
		route.From = from.Name
	}
	if to != nil {
		route.To = to.Name
	}
	return &Transfer{Kind: events.Copy, Route: route, Origin: at, Bytes: int64(bytes), Start: time.Now()}
}

// End reports the copy.
func (t *Transfer) End() {
	if t != nil {
		t.Duration = time.Since(t.Start)
		events.Publish(events.Event(*t))
	}
}

// Upload is Write for a buffer of d, reported as a copy.
func (d *Device) Upload(to Buffer, src []byte, offset int) error {
	defer BeginCopy(nil, d, len(src), origin.Current()).End()
	return to.Write(src, offset)
}

// Download is Read for a buffer of d, reported as a copy.
func (d *Device) Download(from Buffer, dst []byte, offset int) error {
	defer BeginCopy(d, nil, len(dst), origin.Current()).End()
	return from.Read(dst, offset)
}
