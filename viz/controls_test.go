package viz_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/viz"
	"github.com/kiln-nb/kiln/viz/internal/viztest"
)

func ExampleInteract() {
	k := viz.Slider("k", 0, 10, 2.5)
	grid := viz.Checkbox("grid", true)
	wave := viz.Dropdown("wave", "sin", "cos")
	again := viz.Button("again")
	viz.Interact(func() any { return fmt.Sprint(k(), grid(), " ", wave(), " ", again()) })
	// Output:
	// [slider "k" from 0 to 10, starting at 2.5]
	// [check box "grid", starting as true]
	// [drop-down "wave" of sin, cos, starting at "sin"]
	// [button "again"]
	// 2.5 true sin false
}

type stage struct {
	display.Sink
	controls []display.Control
	pane     display.Pane
}

func (s *stage) ShowControl(c display.Control) { s.controls = append(s.controls, c) }
func (s *stage) ShowPane(p display.Pane)       { s.pane = p; p.Draw() }
func (s *stage) CloseWidgets()                 {}

func attachStage(t *testing.T) *stage {
	s := &stage{Sink: viztest.Attach(t)}
	t.Cleanup(display.Attach(s))
	return s
}

func TestControlsTakeOnlyTheirOwnValues(t *testing.T) {
	s := attachStage(t)
	k, grid, wave, again := viz.Slider("k", 0, 1, 0), viz.Checkbox("grid", false), viz.Dropdown("wave", "sin", "cos"), viz.Button("again")
	for i, good := range []any{0.1 + math.Nextafter(0.2, 1), true, 1.0, nil} {
		if err := s.controls[i].Set(good); err != nil {
			t.Error(err)
		}
	}
	for _, c := range s.controls[:3] {
		for _, bad := range []any{nil, "1", -1.0, 1.5, 2.0, 1e300, []any{}} {
			if c.Set(bad) == nil {
				t.Errorf("%s took %v", c.Text, bad)
			}
		}
	}
	if got := fmt.Sprintln(k(), grid(), wave(), again(), again()); got != "0.3 true cos true false\n" {
		t.Errorf("got %s", got)
	}
}

func TestInteractFollowsWhatItRead(t *testing.T) {
	s := attachStage(t)
	k, _ := viz.Slider("k", 0, 9, 1), viz.Slider("other", 0, 9, 1)
	viz.Interact(func() any { return k() })
	redrawn := func(step, want string) {
		t.Helper()
		var got string
		if s.pane.Stale() {
			got = s.pane.Draw().Plain()
		}
		if got != want || s.pane.Stale() {
			t.Errorf("after %s: drew %q, want %q", step, got, want)
		}
	}
	_, _ = s.controls[1].Set(2.0), s.controls[0].Set(1.0)
	redrawn("no change to k", "")
	_ = s.controls[0].Set(3.0)
	redrawn("a move", "3")
	s.controls[0].Closed()
	redrawn("closing", "")
	k = viz.Slider("k", 0, 9, 4)
	redrawn("a new slider", "4")
	_ = s.controls[2].Set(5.0)
	redrawn("a move of that", "5")
}

func TestBadControlsAreRefused(t *testing.T) {
	attachStage(t)
	for want, call := range map[string]func(){
		"viz.Slider: want finite ends with lo below hi, not 1 and 1": func() { viz.Slider("", 1, 1, 1) },
		"not 0 and +Inf":                func() { viz.Slider("", 0, math.Inf(1), 1) },
		"the start, NaN, is not":        func() { viz.Slider("", 0, 1, math.NaN()) },
		"options after the name, not 0": func() { viz.Dropdown("a") },
		"the name has 1001 bytes":       func() { viz.Checkbox(strings.Repeat("a", 1001), true) },
		"the function is nil":           func() { viz.Interact(nil) },
		"call it before viz.Interact":   func() { viz.Interact(func() any { return viz.Button("") }) },
		"another viz.Interact":          func() { viz.Interact(func() any { viz.Interact(func() any { return 1 }); return 1 }) },
	} {
		func() {
			defer func() {
				if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}()
			call()
		}()
	}
}
