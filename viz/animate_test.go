package viz_test

import (
	"errors"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/viz"
	"github.com/kiln-nb/kiln/viz/internal/viztest"
)

// numbered returns a picture whose width tells which frame it is.
func numbered(i int) any { return image.NewGray(image.Rect(0, 0, i+1, 1)) }

func replayed(t *testing.T, b display.Bundle) (numbers []int) {
	for _, frame := range viztest.Frames(t, b.Data["image/png"].([]byte)) {
		numbers = append(numbers, frame.Bounds().Dx()-1)
	}
	return numbers
}

func every(step, last int) (numbers []int) {
	for i := 0; i < last; i += step {
		numbers = append(numbers, i)
	}
	return append(numbers, last)
}

func TestAnimateCallsEveryFrameAndReplaysEvenly(t *testing.T) {
	for frames, want := range map[int][]int{1: {0}, 2: {0, 1}, 64: every(1, 63), 65: every(2, 64), 1000: every(16, 999)} {
		var called []int
		notebook := runCell(t, func() {
			viz.Animate(frames, func(i int) any { called = append(called, i); return numbered(i) })
		})
		if got := replayed(t, notebook.Latest(0)); !slices.Equal(called, every(1, frames-1)) || !slices.Equal(got, want) || notebook.Outputs() != 1 {
			t.Errorf("%d frames: %d calls and %d outputs; replays %v, want %v", frames, len(called), notebook.Outputs(), got, want)
		}
	}
}

func TestAnimatePlaysLiveAtALimitedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notebook := runCell(t, func() {
			viz.Animate(2000, func(i int) any { time.Sleep(5 * time.Millisecond); return numbered(i) })
		})
		if updates := len(notebook.History(0)); updates < 150 || updates > 255 {
			t.Errorf("%d updates in 10 s, want up to 25 a second", updates)
		}
	})
}

func TestAnimateKeepsWhatCameBeforeAStop(t *testing.T) {
	for cause, stop := range map[error]func(){interrupt.Err: interrupt.Raise, errors.ErrUnsupported: func() { panic(errors.ErrUnsupported) }} {
		synctest.Test(t, func(t *testing.T) {
			var got error
			notebook := runCell(t, func() {
				defer func() { got, _ = recover().(error) }()
				viz.Animate(1e9, func(i int) any {
					if time.Sleep(10 * time.Millisecond); i == 777 {
						stop()
					}
					return numbered(i)
				})
			})
			numbers := replayed(t, notebook.Latest(0))
			if !errors.Is(got, cause) || len(numbers) < 32 || numbers[len(numbers)-1] != 776 || !strings.Contains(notebook.Text(0), "stopped after 777") {
				t.Errorf("panics with %v, want %v; replays %v as %s", got, cause, numbers, notebook.Text(0))
			}
		})
	}
}

func TestAnimateShowsEachKindOfFrame(t *testing.T) {
	for want, v := range map[string]any{
		"[animation of 3 frames]":                   nil,
		"ending with [plot: line of 5 points":       tensor.Ones(5),
		"ending with [plot: scatter of 5 points":    tensor.Ones(5, 2),
		"ending with [plot: heatmap of 5×4, from 1": field.FromTensor[float32](tensor.Ones(5, 4)),
		"from 1.414 to 1.414; arrows of 5×4":        tensor.Ones(5, 4, 2),
		"ending with [plot: 1 image of 5×4":         tensor.Ones(5, 4, 3),
		"ending with [plot: 1 bar":                  viz.Bar(nil, []int{1}),
		"cannot show this value: viz.Image":         tensor.Ones(2, 2, 2, 2),
		"words":                                     "words",
	} {
		notebook := runCell(t, func() { viz.Animate(3, func(int) any { return v }) })
		if !strings.Contains(notebook.Text(0), want) {
			t.Errorf("shows %s, want %s", notebook.Text(0), want)
		}
	}
}

func TestAnimateSkipsNilFrames(t *testing.T) {
	notebook := runCell(t, func() {
		viz.Animate(1000, func(i int) any {
			if i%300 != 7 {
				return nil
			}
			return numbered(i)
		})
	})
	if got := replayed(t, notebook.Latest(0)); !slices.Equal(got, []int{7, 307, 607, 907}) {
		t.Errorf("replays %v", got)
	}
}

func TestColorLimFixesTheScale(t *testing.T) {
	corner := func(p *viz.Plot) color.RGBA { return viz.Pixels(p).RGBAAt(150, 50) }
	flat := func(v float64) *viz.Plot { return viz.Heatmap(tensor.Full(v, 20, 20)) }
	if low, high, beyond := corner(flat(0).ColorLim(0, 2)), corner(flat(2).ColorLim(0, 2)), corner(flat(9).ColorLim(0, 2)); low == high || high != beyond {
		t.Errorf("the ends are %v and %v, and beyond is %v", low, high, beyond)
	}
}

func BenchmarkAnimate(b *testing.B) {
	line := tensor.Linspace(0, 20, 512)
	ripple := line.Reshape(-1, 1).Sin().Mul(line.Cos()).Abs().Realize()
	x, y := tensor.Rand(10000).Realize(), tensor.Rand(10000).Pow(3).Realize()
	for name, plot := range map[string]func() any{
		"scatter": func() any { return viz.Scatter(x, y).XLim(0, 1).YLim(0, 1) },
		"heatmap": func() any { return viz.Heatmap(ripple) },
		"image":   func() any { return viz.Image(ripple) },
	} {
		b.Run(name+"/skipped frame", func(b *testing.B) {
			for b.Loop() {
				plot()
			}
		})
		b.Run(name+"/32 drawn frames", func(b *testing.B) {
			for b.Loop() {
				notebook := runCell(b, func() { viz.Animate(32, func(int) any { return plot() }) })
				b.ReportMetric(float64(len(notebook.Latest(0).Data["image/png"].([]byte)))/1e6, "MB")
			}
		})
	}
}
