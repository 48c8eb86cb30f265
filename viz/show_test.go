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
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/viz"
	"github.com/kiln-nb/kiln/viz/internal/viztest"
)

// runCell runs code as the interpreter runs a cell, with no panel.
func runCell(t testing.TB, code func()) *viztest.Notebook {
	notebook := viztest.Attach(t)
	defer display.BeginCell(false)()
	code()
	return notebook
}

func TestRender(t *testing.T) {
	for _, c := range []struct {
		v          any
		mime, want string
	}{
		{42, "text/plain", "42"},
		{"<script>", "text/plain", "<script>"},
		{errors.New("no such file"), "text/plain", "no such file"},
		{(*viz.Plot)(nil), "text/plain", "<nil>"},
		{(*image.RGBA)(nil), "text/plain", "<nil>"},
		{&viz.Display{}, "text/plain", "[a display; its Update method replaces what it shows]"},
		{&viz.Plot{}, "text/plain", "[plot: no data]"},
		{image.NewGray(image.Rectangle{}), "text/plain", "[image, 0 wide and 0 high]"},
		{image.NewUniform(color.Black), "text/plain", "[image, 2000000000 wide and 2000000000 high]"},
		{viz.HTML("<b>x</b>"), "text/html", "<b>x</b>"},
		{viz.Markdown("# x"), "text/markdown", "# x"},
	} {
		b := display.Render(c.v)
		if b.Data[c.mime] != c.want || b.Data["text/plain"] != c.want || c.mime != "text/html" && b.Data["text/html"] != nil {
			t.Errorf("%T gives %v, want %s %q", c.v, b.Data, c.mime, c.want)
		}
	}
}

func TestUpdateKeepsTheValueAsItWas(t *testing.T) {
	values, plot, photo := []int{1, 2}, viz.Line(nil, []int{1}).Label("before"), image.NewNRGBA(image.Rect(0, 0, 1, 1))
	photo.Set(0, 0, red)
	wantPhoto := pngOf(photo)
	notebook := runCell(t, func() {
		for _, v := range []any{values, plot, photo} {
			viz.Show("waiting").Update(v)
		}
		values[0] = 9
		plot.Label("after").Title("after")
		photo.Set(0, 0, green)
	})
	if notebook.Text(0) != "[1 2]" || !strings.HasPrefix(notebook.Text(1), "[plot: before") || !slices.Equal(notebook.Latest(2).Data["image/png"].([]byte), wantPhoto) {
		t.Errorf("shows %q and %q, or a changed image", notebook.Text(0), notebook.Text(1))
	}
}

func TestPanelCanBeTurnedOff(t *testing.T) {
	notebook := viztest.Attach(t)
	for _, show := range []bool{false, true} {
		end := display.BeginCell(show)
		events.Publish(events.Event{Kind: events.Launch, Program: &events.Program{Name: "k"}})
		end()
		if shown := notebook.Outputs() == 1; shown != show {
			t.Errorf("BeginCell(%v) leaves %d outputs", show, notebook.Outputs())
		}
	}
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []int
		notebook := runCell(t, func() {
			for i := range viz.Progress(4) {
				seen = append(seen, i)
				time.Sleep(2 * time.Second)
			}
		})
		history := notebook.History(0)
		if got, want := history[1].Data["text/plain"], "█████░░░░░░░░░░░░░░░  25% 1/4 · 2.00 s each · 6.00 s left"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := notebook.Text(0); !strings.HasSuffix(got, "█ 100% 4/4 · 2.00 s each · took 8.00 s") || !slices.Equal(seen, []int{0, 1, 2, 3}) {
			t.Errorf("counted %v and ended as %q", seen, got)
		}
	})
}

func TestProgressEndsEarly(t *testing.T) {
	notebook := runCell(t, func() {
		for i := range viz.Progress(1e9) {
			if i == 1e6 {
				break
			}
		}
		for range viz.Progress(-1) {
			t.Error("counted to -1")
		}
		defer func() {
			if cause := recover(); cause != "failed" {
				t.Errorf("recovered %v", cause)
			}
		}()
		for i := range viz.Progress(10) {
			if i == 3 {
				panic("failed")
			}
		}
	})
	for i, want := range [][]string{{" 1,000,000/1,000,000,000", "stopped after"}, {"100% 0/0", "took"}, {"30% 3/10", "stopped after"}} {
		if got := notebook.Text(i); !strings.Contains(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkProgress(b *testing.B) {
	runCell(b, func() {
		for range viz.Progress(b.N) {
		}
	})
}

func BenchmarkUpdate(b *testing.B) {
	loss := make([]float32, 1000)
	runCell(b, func() {
		d := viz.Show(nil)
		for b.Loop() {
			d.Update(viz.Line(nil, loss).Title("Loss"))
		}
	})
}
