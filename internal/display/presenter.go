package display

import "fmt"

// A Presenter decides how values and kernel timings look. Package viz registers
// one, so the interpreter can use it although viz exports only what users call.
type Presenter interface {
	// Render returns the display of a cell's final expression.
	Render(v any) Bundle
	// BeginCell is called before a cell runs. The caller calls end however the
	// cell finishes, and end delivers every update that is still pending.
	BeginCell(showPanel bool) (end func())
}

var presenter Presenter = plainText{}

// Register makes p the presenter. It must be called from an init function.
func Register(p Presenter) { presenter = p }

// Render calls the presenter's Render.
func Render(v any) Bundle { return presenter.Render(v) }

// BeginCell calls the presenter's BeginCell.
func BeginCell(showPanel bool) (end func()) { return presenter.BeginCell(showPanel) }

type plainText struct{}

func (plainText) Render(v any) Bundle   { return Text(fmt.Sprint(v)) }
func (plainText) BeginCell(bool) func() { return func() {} }
