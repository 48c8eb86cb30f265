package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/viz/internal/notch"
)

const mostNameBytes, mostOptions = 1000, 10_000

// Slider shows a slider from lo to hi, and returns a function that gives its value now:
//
//	gravity := viz.Slider("gravity", 0, 20, 9.8)
//	viz.Animate(1000, func(int) any { return step(gravity()) })
//
// It can be moved while a cell runs, and the function may be called from any goroutine.
// With no browser it shows as a line of text, and its value stays start.
func Slider(name string, lo, hi, start float64) func() float64 {
	scale, err := notch.New(lo, hi, start)
	check("Slider", err)
	state := map[string]any{"min": lo, "max": hi, "value": start, "step": nil, "readout_format": scale.Format}
	if scale.Step > 0 {
		state["step"] = scale.Step
	}
	c := labelled("FloatSlider", name, 340, state)
	c.Attribute, c.Text = "value", fmt.Sprintf("[slider %q from %v to %v, starting at %v]", name, lo, hi, start)
	return showValue("Slider", c, start, func(sent any) (float64, bool) {
		if v, ok := sent.(float64); ok {
			return scale.Clean(v)
		}
		return 0, false
	})
}

// Checkbox shows a check box, and returns a function that reports whether it is ticked now. See [Slider].
func Checkbox(name string, start bool) func() bool {
	c := labelled("Checkbox", "", 0, map[string]any{"value": start, "indent": true})
	c.State["description"], c.Layout["width"] = name, "auto" // its name is on the right
	c.Attribute, c.Text = "value", fmt.Sprintf("[check box %q, starting as %v]", name, start)
	return showValue("Checkbox", c, start, func(sent any) (bool, bool) {
		ticked, ok := sent.(bool)
		return ticked, ok
	})
}

// Dropdown shows a menu that starts at its first option, and returns a function that gives the one chosen now. See [Slider].
func Dropdown(name string, options ...string) func() string {
	if len(options) == 0 || len(options) > mostOptions {
		check("Dropdown", fmt.Errorf("want 1 to %d options after the name, not %d", mostOptions, len(options)))
	}
	options = slices.Clone(options)
	for _, option := range options {
		check("Dropdown", checkLength("an option", option))
	}
	c := labelled("Dropdown", name, 260, map[string]any{"_options_labels": options, "index": 0})
	c.Attribute, c.Text = "index", fmt.Sprintf("[drop-down %q of %s, starting at %q]", name, listOptions(options), options[0])
	return showValue("Dropdown", c, options[0], func(sent any) (string, bool) {
		if i, ok := sent.(float64); ok && i == math.Trunc(i) && i >= 0 && i < float64(len(options)) {
			return options[int(i)], true
		}
		return "", false
	})
}

func listOptions(options []string) string {
	const listed = 8
	if len(options) > listed {
		return fmt.Sprint(len(options), " options")
	}
	return strings.Join(options, ", ")
}

// Button shows a button, and returns a function that reports whether it has been
// pressed since that function was last called. See [Slider].
func Button(name string) func() bool {
	var pressed atomic.Bool
	c := new(control)
	c.show("Button", display.Control{
		Kind:   "Button",
		State:  map[string]any{"description": name},
		Layout: map[string]any{"width": "fit-content", "min_width": "100px", "margin": fmt.Sprintf("2px 2px 2px %dpx", labelPixels+10)},
		Text:   fmt.Sprintf("[button %q]", name),
		Set: func(any) error {
			pressed.Store(true)
			c.changes.Add(1)
			return nil
		},
	})
	return func() bool {
		c.noteRead()
		return pressed.Swap(false)
	}
}

// labelPixels lines up the controls that have names of ordinary length.
const labelPixels = 120

// labelled returns a control with room for its whole name, and so many pixels after it.
func labelled(kind, name string, pixels int, state map[string]any) display.Control {
	label := fmt.Sprintf("max(%dpx, %dch)", labelPixels, min(utf8.RuneCountInString(name), 60))
	state["description"] = name
	return display.Control{
		Kind:   kind,
		State:  state,
		Layout: map[string]any{"width": fmt.Sprintf("calc(%s + %dpx)", label, pixels), "max_width": "98%"},
		Style:  map[string]any{"description_width": label},
	}
}

// showValue shows a control whose value is what parse makes of what the browser sends.
func showValue[T comparable](caller string, shown display.Control, start T, parse func(sent any) (T, bool)) func() T {
	var value atomic.Pointer[T]
	value.Store(&start)
	c := new(control)
	shown.Set = func(sent any) error {
		v, ok := parse(sent)
		if !ok {
			return fmt.Errorf("%.80s is not a value of %.200s", fmt.Sprint(sent), shown.Text)
		}
		if *value.Swap(&v) != v {
			c.changes.Add(1)
		}
		return nil
	}
	c.show(caller, shown)
	return func() T {
		c.noteRead()
		return *value.Load()
	}
}

// A control is a widget as Interact sees it.
type control struct {
	changes atomic.Int64
	closed  atomic.Bool
}

var controlsShown atomic.Int64

func (c *control) show(caller string, shown display.Control) {
	check(caller, checkLength("the name", shown.State["description"].(string)))
	if drawingNow() != nil {
		check(caller, errors.New("every redraw would add another; call it before viz.Interact, and read it inside"))
	}
	stage, ok := display.CurrentStage()
	if !ok {
		display.Show("", display.Text(shown.Text))
		return
	}
	shown.Closed = func() { c.closed.Store(true) }
	controlsShown.Add(1)
	stage.ShowControl(shown)
}

func checkLength(what, text string) error {
	if len(text) > mostNameBytes {
		return fmt.Errorf("%s has %d bytes, and the limit is %d", what, len(text), mostNameBytes)
	}
	return nil
}
