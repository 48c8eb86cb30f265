package viz

import (
	"errors"
	"fmt"
	"time"

	"github.com/kiln-nb/kiln/viz/internal/live"
)

// A Display is an output that can be replaced. It may be used from several goroutines, and from later cells.
type Display struct{ output *live.Output }

// Show displays v now, as if it had ended a cell.
func Show(v any) *Display {
	f := capture(v)
	if !inNotebook.Load() {
		fmt.Println(f.text())
		return &Display{}
	}
	return &Display{live.Show(f.bundle(), time.Second/10)}
}

// Update replaces what d shows with v as it is now. It is cheap enough for
// every turn of a loop: a few updates a second are drawn, in the background,
// and the last one always is. Outside a notebook it prints every value.
func (d *Display) Update(v any) {
	if d == nil {
		panic(errors.New("viz.Update: the display is nil; make one with viz.Show"))
	}
	f := capture(v)
	if d.output == nil {
		fmt.Println(f.text())
		return
	}
	d.output.Update(f.bundle)
}
