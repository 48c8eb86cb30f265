package panel

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/viz/internal/viztest"
)

func program(name, source string) *events.Program {
	return &events.Program{Name: name, Device: "CPU", Source: source, Language: "c"}
}

func launch(p *events.Program, line int, d time.Duration, bytes, flops int64) {
	events.Publish(events.Event{Kind: events.Launch, Program: p, Origin: origin.At(1, line, 5), Duration: d, Bytes: bytes, Flops: flops})
}

func compile(p *events.Program, line int, d time.Duration) {
	events.Publish(events.Event{Kind: events.Compile, Program: p, Origin: origin.At(1, line, 5), Duration: d})
}

// runCell returns the panel as it is when cell has ended.
func runCell(t testing.TB, cell func()) display.Bundle {
	notebook := viztest.Attach(t)
	end := Begin()
	cell()
	end()
	if notebook.Outputs() != 1 {
		t.Fatalf("%d panels, want 1", notebook.Outputs())
	}
	return notebook.Latest(0)
}

func records(b display.Bundle) []record {
	return b.Data[profileMIME].(map[string]any)["kernels"].([]record)
}

func visibleText(b display.Bundle) string {
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(b.Data["text/html"].(string), ""))
}

// generatedC is as dense in things to colour and to escape as real kernels are.
func generatedC(lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "  f32x8 v%d = *(f32x8*)&a[i + %d] * 1.5f; if (i < n) s += v%d;\n", i, 8*i, i)
	}
	return b.String()
}

func TestFigures(t *testing.T) {
	add, matmul := program("add", "void add() {}"), program("matmul", "void matmul() {}")
	b := runCell(t, func() {
		compile(add, 9, 40*time.Millisecond)
		launch(add, 2, time.Millisecond, 4e6, 1e6)
		launch(add, 2, time.Millisecond, 4e6, 1e6)
		launch(add, 3, time.Millisecond, 1e6, 0)
		launch(matmul, 4, 500*time.Millisecond, 1e6, 30e9)
	})
	encoded, _ := json.Marshal(b.Data["application/vnd.kiln.profile+json"])
	want := `{"kernels":[` +
		`{"name":"matmul","origin":"In[1]:4:5","device":"CPU","calls":1,"seconds":0.5,"compile_seconds":0,"bytes":1000000,"flops":30000000000,"source":"void matmul() {}"},` +
		`{"name":"add","origin":"In[1]:2:5","device":"CPU","calls":2,"seconds":0.002,"compile_seconds":0.04,"bytes":8000000,"flops":2000000,"source":"void add() {}"},` +
		`{"name":"add","origin":"In[1]:3:5","device":"CPU","calls":1,"seconds":0.001,"compile_seconds":0,"bytes":1000000,"flops":0,"source":"void add() {}"}]}`
	if diff := cmp.Diff(want, string(encoded)); diff != "" {
		t.Error(diff)
	}
	for _, part := range []string{"In[1]:2:5", "60.0 GFLOP/s", "4.00 GB/s", "40.0 ms", "void matmul() {}", "99%"} {
		if !strings.Contains(visibleText(b), part) {
			t.Errorf("the panel lacks %q: %s", part, visibleText(b))
		}
	}
	if got, want := b.Data["text/plain"], "3 kernels on CPU · 4 launches in 503 ms · 59.6 GFLOP/s · compiled in 40.0 ms · most in matmul at In[1]:4:5"; got != want {
		t.Errorf("text is %q, want %q", got, want)
	}
}

func TestNoKernelsNoPanel(t *testing.T) {
	notebook := viztest.Attach(t)
	Begin()()
	if notebook.Outputs() != 0 || events.Watched() {
		t.Errorf("%d outputs, still watching: %v", notebook.Outputs(), events.Watched())
	}
}

func TestUpdatesDuringOneLongLaunch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notebook := viztest.Attach(t)
		end := Begin()
		p := program("slow", "")
		compile(p, 1, time.Millisecond)
		time.Sleep(time.Minute)
		if n := len(notebook.History(0)); n < 50 || n > 100 || !strings.Contains(notebook.Text(0), "running for") {
			t.Errorf("%d updates in a minute, the last %q", n, notebook.Text(0))
		}
		launch(p, 1, time.Minute, 0, 0)
		end()
		sent := len(notebook.History(0))
		time.Sleep(time.Minute)
		if got := notebook.Text(0); got != "1 kernel on CPU · 1 launch in 1 min 00 s · compiled in 1.00 ms" || len(notebook.History(0)) != sent {
			t.Errorf("ends as %q, with %d updates after the cell", got, len(notebook.History(0))-sent)
		}
	})
}

func TestConcurrentLaunchesAreAllCounted(t *testing.T) {
	p := program("k", "")
	b := runCell(t, func() {
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				for range 50_000 {
					launch(p, 1, 1, 1, 1)
				}
			})
		}
		group.Wait()
	})
	if got := records(b)[0].Calls; got != 200_000 {
		t.Errorf("%d calls", got)
	}
}

func TestAMillionLaunches(t *testing.T) {
	notebook, start := viztest.Attach(t), time.Now()
	end := Begin()
	sites := make([]events.Site, 40)
	for i := range sites {
		sites[i] = events.Site{Program: program("k", generatedC(150)), Origin: origin.At(1, i+1, 1), Bytes: 8}
	}
	for i := range 1_000_000 {
		site := &sites[i%len(sites)]
		if pass, ok := site.Count(); ok {
			pass.End()
		} else {
			site.Report(time.Time{}, time.Microsecond)
		}
		for i == 500_000 && notebook.Outputs() == 0 { // so that there is one of a running cell
			time.Sleep(10 * time.Millisecond)
		}
	}
	end()
	// The server allows 1000 messages a second.
	messages := notebook.History(0)
	if most := 1 + 4*time.Since(start).Seconds(); float64(len(messages)) > most {
		t.Errorf("%d messages in %v", len(messages), time.Since(start))
	}
	for _, b := range messages {
		if jsonSize(b) > 200_000 {
			t.Errorf("a message of %d bytes", jsonSize(b))
		}
	}
	for _, r := range records(notebook.Latest(0)) {
		if r.Calls != 25_000 || r.Bytes != 200_000 || r.Seconds < 0.025 {
			t.Errorf("%s has %d calls, of %v bytes in %v s", r.Origin, r.Calls, r.Bytes, r.Seconds)
		}
	}
}

func TestSizeIsBounded(t *testing.T) {
	for _, c := range []struct {
		kernels      int
		name, source string
	}{
		{1, "k", generatedC(20_000)},
		{1, "k", strings.Repeat("<", 1<<20)},
		{12, "k", generatedC(300)},
		{20, "k", "typedef " + generatedC(15) + "\n" + generatedC(25)},
		{3, "k", "typedef " + strings.Repeat("<", 20_000) + "\n\nint k;"},
		{200, strings.Repeat("<&", 5000), generatedC(10)},
		{maxRows + 500, "k", generatedC(300)},
	} {
		b := runCell(t, func() {
			for i := range c.kernels {
				launch(program(c.name, c.source), i+1, time.Duration(i+1), 8, 1)
			}
		})
		var calls int64
		for _, r := range records(b) {
			calls += r.Calls
			if r.Source != "" && r.Source != c.source {
				t.Errorf("%d kernels: the JSON holds part of a source", c.kernels)
			}
		}
		if size := jsonSize(b); size > 195_000 || calls != int64(c.kernels) {
			t.Errorf("%d kernels: %d bytes, %d calls", c.kernels, size, calls)
		}
	}
}

func TestSlowestKernelKeepsItsSource(t *testing.T) {
	source := generatedC(300) + "// the end"
	b := runCell(t, func() {
		for range 50 {
			launch(program("quick", "typedef int i32;\ntypedef float f32;\n\nint quick() {\n"+generatedC(300)), 1, 1, 0, 0)
		}
		launch(program("slow", source), 2, time.Second, 0, 0)
	})
	if !strings.Contains(visibleText(b), source) || records(b)[0].Source != source {
		t.Error("the slowest kernel's source is not whole")
	}
	if got := strings.Count(visibleText(b), "2 lines of types and helpers\nint quick() {\n  f32x8 v0"); got != htmlRows-1 {
		t.Errorf("%d of the other kernels show how they begin", got)
	}
	if !strings.Contains(visibleText(b), "lines left out") {
		t.Error("nothing says that source was left out")
	}
}

func TestPreludeIsFolded(t *testing.T) {
	b := runCell(t, func() { launch(program("k", "typedef int i32;\n#define LESS <\n\nvoid k() {}\n"), 1, 1, 1, 1) })
	if want := "2 lines of types and helpers</span></summary>typedef int i32;\n#define LESS &lt;\n\n</details><span"; !strings.Contains(b.Data["text/html"].(string), want) {
		t.Errorf("no %q in %s", want, b.Data["text/html"])
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</pre><script>alert("x")</script> &lt; '`
	b := runCell(t, func() {
		launch(&events.Program{Name: text, Device: text, Source: "/* " + text + " */ " + text}, 1, 1, 1, 1)
	})
	if markup := b.Data["text/html"].(string); strings.Contains(markup, "<script") || strings.Count(visibleText(b), text) != 6 {
		t.Error(markup)
	}
}

func BenchmarkLaunch(b *testing.B) {
	programs := []*events.Program{program("a", ""), program("b", ""), program("c", ""), program("d", "")}
	runCell(b, func() {
		for i := 0; b.Loop(); i++ {
			launch(programs[i%4], i%4, 1, 1, 1)
		}
	})
}

// BenchmarkBundle measures the panel of a training step: a dozen kernels of 6 kB.
func BenchmarkBundle(b *testing.B) {
	for _, running := range []bool{true, false} {
		b.Run(fmt.Sprint("running=", running), func(b *testing.B) {
			p := profile{running: running}
			for i := range 12 {
				p.rows = append(p.rows, row{site: site{program("k", generatedC(90+i)), 1}, calls: 1, running: 1})
			}
			for b.Loop() {
				p.bundle("id")
			}
		})
	}
}
