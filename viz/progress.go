package viz

import (
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/viz/internal/live"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// Progress counts from 0 to n-1, as range n does, and shows a bar with the rate and the time left:
//
//	for step := range viz.Progress(1000) { ... }
//
// Outside a notebook it prints one line, when the loop ends.
func Progress(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		m := startMeter(max(n, 0))
		defer m.stop()
		for i := range n {
			if !yield(i) {
				return
			}
			m.advance(i + 1)
		}
	}
}

// A meter keeps a loop's bar up to date without making the loop read the clock.
type meter struct {
	total  int
	start  time.Time
	output *live.Output // nil outside a notebook
	done   atomic.Int64
	queued atomic.Bool // a redraw is on its way, and will read done
}

func startMeter(total int) *meter {
	m := &meter{total: total, start: time.Now()}
	if inNotebook.Load() {
		m.output = live.Show(m.read().bundle(), time.Second/4)
	}
	return m
}

func (m *meter) advance(done int) {
	m.done.Store(int64(done))
	if m.output == nil || m.queued.Load() {
		return
	}
	m.queued.Store(true)
	m.output.Update(func() display.Bundle {
		m.queued.Store(false)
		return m.read().bundle()
	})
}

func (m *meter) stop() {
	last := m.read()
	last.ended = true
	if m.output == nil {
		fmt.Println(last)
		return
	}
	m.output.Update(last.bundle)
	m.output.Flush()
}

func (m *meter) read() reading {
	return reading{done: int(m.done.Load()), total: m.total, elapsed: time.Since(m.start)}
}

// A reading is a loop's progress at one moment.
type reading struct {
	done, total int
	elapsed     time.Duration
	ended       bool
}

func (r reading) percent() int {
	if r.done == r.total {
		return 100
	}
	return min(99, int(100*float64(r.done)/float64(r.total)))
}

func (r reading) details() string {
	parts := []string{style.Count(r.done) + "/" + style.Count(r.total)}
	seconds := r.elapsed.Seconds()
	rate := float64(r.done) / seconds
	switch {
	case r.done == 0 || seconds == 0:
	case rate < 1:
		parts = append(parts, style.Seconds(1/rate)+" each")
	default:
		parts = append(parts, style.Number(rate)+"/s")
	}
	switch {
	case r.ended && r.done < r.total:
		parts = append(parts, "stopped after "+style.Seconds(seconds))
	case r.ended:
		parts = append(parts, "took "+style.Seconds(seconds))
	case r.done > 0:
		parts = append(parts, style.Seconds(float64(r.total-r.done)/rate)+" left")
	}
	return strings.Join(parts, " · ")
}

func (r reading) String() string {
	const cells = 20
	full := r.percent() * cells / 100
	return fmt.Sprintf("%s%s %3d%% %s", strings.Repeat("█", full), strings.Repeat("░", cells-full), r.percent(), r.details())
}

func (r reading) bundle() display.Bundle {
	colour := style.Blue
	if r.ended && r.done < r.total {
		colour = style.Orange
	} else if r.ended {
		colour = style.Green
	}
	b := display.Text(r.String())
	b.Data["text/html"] = style.Block(fmt.Sprintf(`%s <b style='margin:0 8px'>%d%%</b> %s`,
		style.Bar(240, float64(r.percent())/100, colour), r.percent(), style.Muted(r.details())))
	return b
}
