package viz

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/chart"
	"github.com/kiln-nb/kiln/viz/internal/film"
	"github.com/kiln-nb/kiln/viz/internal/live"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// Animate calls frame for each i from 0 to frames-1, and plays the results in one output:
//
//	viz.Animate(300, func(i int) any {
//		step()
//		return viz.Heatmap(heat).ColorLim(0, 1)
//	})
//
// A result is a plot, an image, or a tensor or field, which is plotted as suits its shape.
// A nil leaves the picture as it is, and anything else is shown as [Show] would.
//
// Only the frames that will be seen are drawn, in the background. Afterwards, even after a
// panic or an interrupt, the output replays up to 65 evenly spaced pictures, and is saved
// with the notebook. Outside a notebook Animate prints only the last frame.
func Animate(frames int, frame func(i int) any) {
	if frames < 0 {
		check("Animate", fmt.Errorf("want 0 or more frames, not %d", frames))
	}
	if frame == nil {
		check("Animate", errors.New("the function is nil"))
	}
	stop := interrupt.Begin()
	p := startPlayer(frames)
	defer p.finish()
	for i := range frames {
		v := frame(i)
		if stop.Raised() {
			panic(interrupt.Err)
		}
		p.advance(v)
	}
}

const (
	leastFramePause = time.Second / 25
	// restPerDrawing leaves most of a core to the simulation, as far as frames that are only shown live go.
	restPerDrawing = 4
)

// A shot is a frame of an animation that has not been drawn.
type shot struct {
	number int
	take   func() frame
}

// A player draws some of an animation's frames on a goroutine of its own.
type player struct {
	total, done int
	latest      shot
	queued      int // the number of the last shot that was queued

	output  *live.Output // nil outside a notebook
	queue   chan shot
	wanted  atomic.Bool // the drawing goroutine has rested, and would show any frame
	stopped chan struct{}

	// The drawing goroutine owns these until it has stopped.
	reel    *film.Reel
	shown   display.Bundle
	picture chart.Picture // the last; it has no Pixels unless that is what is shown
}

func startPlayer(total int) *player {
	p := &player{total: total, queued: -1}
	if inNotebook.Load() {
		p.output, p.reel = live.Show(display.Text("[animation]"), leastFramePause), film.NewReel(total)
		// The queue is short, because a shot holds all its data.
		p.queue, p.stopped = make(chan shot, 2), make(chan struct{})
		go p.play()
	}
	return p
}

func (p *player) advance(v any) {
	number := p.done
	if v != nil {
		p.latest = shot{number, aim(v)}
	}
	p.done++
	if v == nil || p.output == nil {
		return
	}
	if spacing := p.reel.Spacing(); p.wanted.Swap(false) || p.queued < 0 || number/spacing != p.queued/spacing {
		p.queue <- p.latest
		p.queued = number
	}
}

// aim captures v, and puts off the plotting of a tensor, which would compute it.
func aim(v any) func() frame {
	if t, ok := displayable(v); ok {
		return func() frame { return capture(plotOf(array.Unpack(t))) }
	}
	f := capture(v)
	return func() frame { return f }
}

// plotOf returns the plot that suits t's shape, or else t.
func plotOf(t *tensor.Tensor) any {
	switch shape := t.Shape(); {
	case t.Size() == 0:
	case len(shape) == 1:
		return Line(nil, t)
	case len(shape) == 2 && shape[0] > 2 && shape[1] == 2:
		return Scatter(t.Slice(1, 0, 1), t.Slice(1, 1, 2))
	case len(shape) == 2:
		return Heatmap(t)
	case len(shape) == 3 && shape[2] == 2:
		return Heatmap(t.Cast(tensor.Float32).Pow(2).Sum(2).Sqrt()).Add(Arrows(t))
	case len(shape) == 3 || len(shape) == 4:
		return Image(t)
	}
	return t
}

func (p *player) play() {
	defer close(p.stopped)
	var rested <-chan time.Time
	for {
		select {
		case <-rested:
			p.wanted.Store(true)
		case s, ok := <-p.queue:
			if !ok {
				return
			}
			start := time.Now()
			p.picture = chart.Picture{}
			p.show(live.DrawOrExplain(func() display.Bundle { return p.draw(s) }))
			rested = time.After(max(leastFramePause, restPerDrawing*time.Since(start)))
		}
	}
}

func (p *player) draw(s shot) display.Bundle {
	f := s.take()
	if f.picture == nil {
		return f.bundle()
	}
	picture := f.picture()
	encoded := p.reel.Add(s.number, picture.Pixels).PNG
	p.picture = picture
	return chart.PNGBundle(f.text(), encoded, picture.Size)
}

func (p *player) show(b display.Bundle) {
	p.shown = b
	p.output.Update(func() display.Bundle { return b })
}

func (p *player) finish() {
	if p.output == nil {
		var last string
		if p.latest.take != nil {
			last = p.latest.take().text()
		}
		fmt.Println(p.describe(last))
		return
	}
	if p.latest.take != nil && p.latest.number != p.queued {
		p.queue <- p.latest
	}
	close(p.queue)
	<-p.stopped
	switch text := p.describe(p.shown.Plain()); {
	case p.picture.Pixels != nil:
		encoded, dots := p.reel.Replay()
		scale := float64(p.picture.Size.X) / float64(p.picture.Pixels.Bounds().Dx())
		size := image.Pt(int(math.Round(scale*float64(dots.X))), int(math.Round(scale*float64(dots.Y))))
		p.show(chart.PNGBundle(text, encoded, size))
	case p.latest.take == nil:
		p.show(display.Text(text))
	}
	p.output.Flush()
}

// describe is given the text of the last frame.
func (p *player) describe(last string) string {
	text := "animation of " + style.Plural(p.total, "frame", "frames")
	if p.done < p.total {
		text += ", stopped after " + style.Count(p.done)
	}
	summary, sketch, sketched := strings.Cut(last, "\n")
	if last != "" {
		text += ", ending with " + summary
	}
	if sketched {
		return "[" + text + "]\n" + sketch
	}
	return "[" + text + "]"
}
