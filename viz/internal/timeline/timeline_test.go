package timeline

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/viz/internal/limits"
)

const ms = time.Millisecond

// recording gives the events, whose devices can do 100 GFLOP/s, and 50 GB/s within 1 MB or else 10.
func recording(elapsed time.Duration, play func(add func(at time.Duration, e events.Event))) *Recording {
	r := newRecorder()
	r.start = time.Now()
	play(func(at time.Duration, e events.Event) {
		e.Start = r.start.Add(at)
		r.add(&e)
	})
	done := r.finish(elapsed)
	done.limits = map[string]measured{}
	for _, l := range done.lanes {
		done.limits[l.device] = measured{Limits: limits.Limits{Flops: 100e9, Bandwidths: []limits.Bandwidth{{Within: 1e6, Rate: 50e9}, {Within: math.Inf(1), Rate: 10e9}}}}
	}
	return &done
}

func launch(name string, took time.Duration, bytes, flops int64) events.Event {
	return events.Event{Kind: events.Launch, Program: &events.Program{Name: name, Device: "CPU"}, Origin: origin.At(1, 2, 3), Duration: took, Bytes: bytes, Flops: flops}
}

// spansOf reads a trace back, and checks what viewers need: named threads, on which no spans overlap.
func spansOf(t *testing.T, r *Recording) (spans []traceEvent, size int) {
	t.Helper()
	var written bytes.Buffer
	var trace struct{ TraceEvents []traceEvent }
	if err := r.WriteTrace(&written); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(written.Bytes(), &trace); err != nil {
		t.Fatal(err)
	}
	ends := map[[2]int]float64{}
	for _, e := range trace.TraceEvents {
		thread := [2]int{e.Process, e.Thread}
		if e.Phase == "M" {
			ends[thread] = 0
			continue
		}
		if end, named := ends[thread]; e.Phase != "X" || !named || e.Start < end-1e-4 {
			t.Fatalf("%+v comes after %v, on a thread that is named: %v", e, end, named)
		}
		ends[thread], spans = e.Start+*e.Duration, append(spans, e)
	}
	return spans[1:], written.Len()
}

func TestFigures(t *testing.T) {
	r := recording(100*ms, func(add func(time.Duration, events.Event)) {
		add(-9*ms, events.Event{Kind: events.Compile, Program: &events.Program{Device: "CPU"}, Duration: ms})
		add(0, events.Event{Kind: events.Compile, Program: &events.Program{Device: "CPU"}, Duration: 20 * ms})
		add(25*ms, events.Event{Kind: events.Copy, Route: &events.Route{To: "CPU"}, Duration: 4 * ms, Bytes: 8e6})
		add(30*ms, launch("matmul", 40*ms, 1e7, 3e9))
		add(70*ms, launch("add", 10*ms, 5e7, 1e7))
		add(80*ms, launch("cached", ms, 1e6, 1e5))
	})
	want := `Timeline of 100 ms · 3 launches in 51.0 ms · 1 copy in 4.00 ms · 1 compile in 20.0 ms · 25.0 ms in Go between them (25%)
# kernel or copy line device calls time speed of its limit bound by
1 matmul In[1]:2:3 CPU 1 40.0 ms 75.0 GFLOP/s 75% arithmetic
2 add In[1]:2:3 CPU 1 10.0 ms 5.00 GB/s 50% memory
3 upload CPU 1 4.00 ms 2.00 GB/s 
4 cached In[1]:2:3 CPU 1 1.00 ms 1.00 GB/s 2% memory
Limits of CPU: 100 GFLOP/s in float32, 50.0 GB/s within 1 MB, 10.0 GB/s beyond.`
	if got := regexp.MustCompile(` +`).ReplaceAllString(r.String(), " "); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestQueuedWorkWaitsItsTurnAndGoroutinesOverlap(t *testing.T) {
	r := recording(30*ms, func(add func(time.Duration, events.Event)) {
		queued := launch("queued", 10*ms, 0, 0)
		queued.Queued, queued.Program.Device = true, "CARD"
		add(0, queued)
		add(ms, queued)
		add(2*ms, events.Event{Kind: events.Copy, Route: &events.Route{From: "CARD"}, Duration: 21 * ms})
		add(0, launch("one", 10*ms, 0, 0))
		add(5*ms, launch("other", 10*ms, 0, 0))
	})
	var got []string
	spans, _ := spansOf(t, r)
	for _, s := range spans {
		got = append(got, fmt.Sprint(s.Name, " ", s.Start, "+", *s.Duration))
	}
	if want := "[download 20000+3000 queued 0+10000 queued 10000+10000 one 0+10000 other 5000+10000]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAMillionLaunchesStayBounded(t *testing.T) {
	const launches = 1_000_000
	kernels := make([]events.Event, mostJobs+50)
	for i := range kernels {
		kernels[i] = launch(strings.Repeat("<", 100), time.Duration(100+i%900), 8, 1)
		kernels[i].Program.Device = fmt.Sprint("CARD:", i%8)
	}
	r := recording(2*time.Second, func(add func(time.Duration, events.Event)) {
		add(0, launch("long", 100*ms, 8, 1))
		for i := range launches {
			add(100*ms+time.Duration(i)*1500, kernels[i%len(kernels)])
		}
	})
	spans, traceSize := spansOf(t, r)
	var count float64
	for _, s := range spans {
		merged, _ := s.Args["merged"].(float64)
		count += max(1, merged)
	}
	encoded, _ := json.Marshal(r.Bundle())
	if count != launches+1 || len(spans) > mostSpans || len(r.jobs) > mostJobs+len(r.lanes) || traceSize > 8e6 || len(encoded) > 200e3 {
		t.Errorf("%v launches in %d spans and %d jobs; the trace has %d bytes and the view %d", count, len(spans), len(r.jobs), traceSize, len(encoded))
	}
	if text := r.String(); !strings.Contains(text, "1,000,001 launches in") || !strings.Contains(text, "1,000,001 events were merged into") || spans[len(spans)-1].Name != "long" {
		t.Errorf("the last span is %+v, in\n%s", spans[len(spans)-1], text)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</text><script>"x"&lt;'`
	r := recording(ms, func(add func(time.Duration, events.Event)) {
		e := launch(text+"\x00", ms, 1e6, 1e6)
		e.Program.Device = text
		add(0, e)
	})
	markup := r.Bundle().Data["text/html"].(string)
	if strings.Contains(markup, "<script") || strings.Count(html.UnescapeString(markup), text) != 3 {
		t.Error(markup)
	}
	found := 0
	for _, image := range regexp.MustCompile(`base64,([^']*)`).FindAllStringSubmatch(markup, -1) {
		decoder := xml.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(image[1])))
		for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
			if err != nil {
				t.Fatal(err)
			}
			if words, ok := token.(xml.CharData); ok {
				found += strings.Count(string(words), text)
			}
		}
	}
	if found != 3 {
		t.Errorf("the pictures have the text %d times", found)
	}
}

func BenchmarkMillionLaunches(b *testing.B) {
	e := launch("k", 300, 8, 1)
	record := func() *Recording {
		return recording(1500*ms, func(add func(time.Duration, events.Event)) {
			for i := range 1_000_000 {
				add(time.Duration(i)*1500, e)
			}
		})
	}
	b.Run("record", func(b *testing.B) {
		for b.Loop() {
			record()
		}
	})
	b.Run("draw", func(b *testing.B) {
		for r := record(); b.Loop(); {
			r.Bundle()
		}
	})
}
