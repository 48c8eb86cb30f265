package viz

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

// Interact shows draw's result, and draws it again whenever a control that it has read changes:
//
//	k := viz.Slider("k", 1, 10, 2)
//	viz.Interact(func() any { return viz.Line(x, x.Mul(k()).Sin()) })
//
// It returns after the first drawing. The others wait until no cell is running, so draw may use the
// notebook's variables freely. They can be interrupted, and a panic is shown in place of the result.
// What draw prints is replaced too, and a nil result shows nothing. With no browser, draw is called once.
func Interact(draw func() any) {
	if draw == nil {
		check("Interact", errors.New("the function is nil"))
	}
	if drawingNow() != nil {
		check("Interact", errors.New("it cannot be called from the function of another viz.Interact"))
	}
	in := &interaction{draw: draw, seen: map[*control]int64{}}
	if stage, ok := display.CurrentStage(); ok {
		stage.ShowPane(display.Pane{Draw: in.bundle, Stale: in.stale})
	} else if v := in.call(); v != nil {
		Show(v)
	}
}

type interaction struct {
	draw func() any

	mu    sync.Mutex
	seen  map[*control]int64 // how many changes each had had when the latest drawing began, or first read it
	shown int64              // controlsShown, when it began
}

// A turn is one call of an interaction's function.
type turn struct {
	*interaction
	stop interrupt.Watch
}

var currentTurn atomic.Pointer[turn]

// drawingNow disregards an interrupted turn, which may be stuck for good.
func drawingNow() *turn {
	if t := currentTurn.Load(); t != nil && !t.stop.Raised() {
		return t
	}
	return nil
}

func (in *interaction) call() any {
	// Controls are remembered from earlier turns, as this one may panic before it reads them.
	in.mu.Lock()
	in.shown = controlsShown.Load()
	for c := range in.seen {
		if in.seen[c] = c.changes.Load(); c.closed.Load() {
			delete(in.seen, c)
		}
	}
	in.mu.Unlock()
	t := &turn{in, interrupt.Begin()}
	currentTurn.Store(t)
	defer currentTurn.CompareAndSwap(t, nil)
	return in.draw()
}

func (in *interaction) bundle() *display.Bundle {
	if v := in.call(); v != nil {
		return new(capture(v).bundle())
	}
	return nil
}

func (in *interaction) stale() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	for c, changes := range in.seen {
		// Running a control's cell again closes it, and the function may now read a new one in its place.
		if c.changes.Load() != changes || c.closed.Load() && controlsShown.Load() != in.shown {
			return true
		}
	}
	return false
}

// noteRead comes before the read, so that a change between the two is not missed.
func (c *control) noteRead() {
	if t := drawingNow(); t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		if _, known := t.seen[c]; !known {
			t.seen[c] = c.changes.Load()
		}
	}
}
