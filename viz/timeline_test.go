package viz_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz"
)

func TestTimeline(t *testing.T) {
	var launches int
	defer events.Watch(func(e events.Event) {
		if e.Kind == events.Launch {
			launches++
		}
	})()
	trace := viz.Timeline(func() *tensor.Tensor {
		x := tensor.New(make([]float32, 1<<16))
		x.Add(1).Sum().Item()
		return x.To("GO").Sin()
	})
	text := trace.String()
	for _, want := range []string{fmt.Sprint(" ", launches, " launches in"), "upload", "download", `sin +GO +1 .*% +(memory|arithmetic)`, `Limits of GO: [\d.,]+ GFLOP/s`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if home := tensor.Ones(1).Device(); home != "GO" && !strings.Contains(text, "move from "+home) {
		t.Errorf("no move in\n%s", text)
	}

	path := filepath.Join(t.TempDir(), "trace.json")
	if err := trace.Save(path); err != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile(path); !json.Valid(saved) || strings.Count(string(saved), `"cat":"launch"`) != launches {
		t.Errorf("for %d launches it saved %s", launches, saved)
	}
	if err := trace.Save(filepath.Dir(path)); err == nil || !strings.HasSuffix(err.Error(), "it is a folder") {
		t.Errorf("got %v", err)
	}
}

func TestTimelineComputesASliceOfResults(t *testing.T) {
	x := tensor.New([]float32{1, 2}).To("GO").Realize()
	results := []*tensor.Tensor{x.Sin(), nil, x.Sum()}
	viz.Timeline(func() []*tensor.Tensor { return results })
	if left := tensor.Schedule(results[0], results[2]); len(left) > 0 {
		t.Errorf("%d kernels are left", len(left))
	}
}

func TestTimelineOfNothingSaysWhy(t *testing.T) {
	x := tensor.Ones(4).Realize()
	for _, trace := range []*viz.Trace{viz.Timeline(func() { x.Add(1) }), viz.Timeline(x), {}} {
		if !strings.Contains(trace.String(), "Tensors are lazy") {
			t.Error(trace)
		}
	}
}

func TestTimelineLeavesNothingWatching(t *testing.T) {
	for want, work := range map[string]any{
		"boom":                      func() { panic("boom") },
		"the function failed: full": func() (int, error) { return 0, errors.New("full") },
		"got func(int), but":        func(int) {},
		"got nil, but":              (func())(nil),
		"got float64, but":          1.5,
		"interrupted": func() {
			interrupt.Raise()
			if tensor.New([]float32{1}); events.Watched() {
				t.Error("a function that goes on after an interrupt is still watched")
			}
		},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) || events.Watched() {
					t.Errorf("got %s, want %s; still watching: %v", got, want, events.Watched())
				}
			}()
			viz.Timeline(work)
		}()
	}
}
