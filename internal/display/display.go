// Package display carries rich output from running code to the notebook.
// Like standard output, it belongs to the process as a whole.
package display

import (
	"fmt"
	"sync/atomic"
)

// A Bundle is one value in several MIME types. Data always has "text/plain".
// Text types hold a string, binary types a []byte, and JSON types anything
// that encoding/json can write.
type Bundle struct {
	Data     map[string]any
	Metadata map[string]any
}

// Text returns a bundle of plain text alone.
func Text(s string) Bundle { return Bundle{Data: map[string]any{"text/plain": s}} }

// A Sink puts displays into a notebook. It is called from any goroutine.
type Sink interface {
	// Show adds an output. A non-empty id lets Update replace it.
	Show(id string, b Bundle)
	Update(id string, b Bundle)
}

var sink atomic.Pointer[Sink]

// Attach sends all displays to s until detach is called.
func Attach(s Sink) (detach func()) {
	earlier := sink.Swap(&s)
	return func() { sink.Store(earlier) }
}

// Show adds an output to the running cell. Outside a notebook it prints the plain text.
func Show(id string, b Bundle) {
	if s := sink.Load(); s != nil {
		(*s).Show(id, b)
		return
	}
	fmt.Println(b.Data["text/plain"])
}

// Update replaces the output shown under id. Outside a notebook it prints the plain text.
func Update(id string, b Bundle) {
	if s := sink.Load(); s != nil {
		(*s).Update(id, b)
		return
	}
	fmt.Println(b.Data["text/plain"])
}
