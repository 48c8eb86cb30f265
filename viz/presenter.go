package viz

import (
	"image"
	"reflect"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/chart"
	"github.com/kiln-nb/kiln/viz/internal/live"
	"github.com/kiln-nb/kiln/viz/internal/panel"
	"github.com/kiln-nb/kiln/viz/internal/pretty"
	"github.com/kiln-nb/kiln/viz/internal/preview"
	"github.com/kiln-nb/kiln/viz/internal/table"
)

func init() { display.Register(presenter{}) }

// inNotebook is set by the first cell. An ordinary program has no cell's end
// at which to deliver pending updates, and nothing that could show a picture.
var inNotebook atomic.Bool

type presenter struct{}

func (presenter) Render(v any) display.Bundle { return capture(v).bundle() }

func (presenter) BeginCell(showPanel bool) (end func()) {
	inNotebook.Store(true)
	if !showPanel {
		return live.Flush
	}
	finishPanel := panel.Begin()
	return func() {
		defer finishPanel() // last, because drawing a tensor launches kernels
		live.Flush()
	}
}

// A frame is a value as it was at one moment. Capturing it is cheap, and the
// costly drawing may be done later, on another goroutine, or never.
type frame struct {
	text    func() string
	bundle  func() display.Bundle
	picture func() chart.Picture // nil unless it is one
}

func capture(v any) frame {
	if r := reflect.ValueOf(v); r.Kind() == reflect.Pointer && r.IsNil() {
		return captureText(v)
	}
	switch v := v.(type) {
	case *View:
		return frame{text: v.String, bundle: v.bundle}
	case *Display:
		return captureText("[a display; its Update method replaces what it shows]")
	case *Trace:
		return frame{text: v.String, bundle: v.recording.Bundle}
	case *Plot:
		f := v.figure.Clone()
		return pictureFrame(f.String, f.Draw)
	case *tensor.Table:
		// Its maps may change, so it is drawn at once.
		text, bundle := v.String(), table.Columns(v)
		return frame{text: func() string { return text }, bundle: func() display.Bundle { return bundle }}
	case image.Image:
		p := chart.NewPhoto(v)
		if !p.Drawable() {
			return captureText(p.String())
		}
		return pictureFrame(p.String, p.Draw)
	}
	if t, ok := displayable(v); ok {
		return frame{text: func() string { return preview.Text(t) }, bundle: func() display.Bundle { return preview.Tensor(t) }}
	}
	if draw := preview.Field(array.StorageOf(v)); draw != nil {
		text := pretty.Sprint(v)
		return frame{text: func() string { return text }, bundle: func() display.Bundle { return draw(text) }}
	}
	return captureText(v)
}

// The largest fields that become tensors merely to be looked at. A sparse one may have trillions of cells.
const (
	mostCells  = 1 << 24
	mostShared = 1 << 27 // if it is not copied until it is next written
)

// displayable is array.AsTensor, except for a field that is better shown in
// another way: one that is vast, or that refuses because it holds structs or is not placed.
func displayable(v any) (t *tensor.Tensor, ok bool) {
	if f, isField := v.(interface {
		Shape() []int
		Tensor() *tensor.Tensor
	}); isField {
		defer func() { _ = recover() }()
		cells := 1.0
		for _, length := range f.Shape() {
			cells *= float64(length)
		}
		if s := array.StorageOf(v); cells > mostShared || cells > mostCells && (s == nil || !s.SharesWithTensor()) {
			return nil, false
		}
	}
	return array.AsTensor(v)
}

func pictureFrame(text func() string, draw func() chart.Picture) frame {
	return frame{text, func() display.Bundle { return draw().Bundle(text()) }, draw}
}

// captureText cannot put off its work: the caller may change v, and v's String method may be a cell's code.
func captureText(v any) frame {
	view := &View{text: pretty.Sprint(v)}
	return frame{text: view.String, bundle: view.bundle}
}
