package runner

import (
	"maps"
	"strings"
	"sync"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/notebook"
)

// A recorder collects outputs for the notebook's file.
type recorder struct {
	keep bool // without a file to write, a long run's output must not pile up

	mu   sync.Mutex
	runs []*cellRun
	live map[string][]notebook.Output // by display id

	streamName string // of the text that is still growing
	streamText strings.Builder
}

type cellRun struct {
	cell    *notebook.Cell
	count   int
	outputs []notebook.Output
}

func (r *recorder) beginCell(c *notebook.Cell, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endStream()
	r.runs = append(r.runs, &cellRun{cell: c, count: count})
}

func (r *recorder) stream(name, text string) {
	if !r.keep {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if name != r.streamName {
		r.endStream()
	}
	r.streamName = name
	r.streamText.WriteString(text)
}

func (r *recorder) add(id string, output notebook.Output) {
	if !r.keep {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endStream()
	r.addToLatest(output)
	if id != "" {
		r.live[id] = append(r.live[id], output)
	}
}

func (r *recorder) update(id string, b display.Bundle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, output := range r.live[id] {
		maps.Copy(output, notebook.Display(b))
	}
}

// store puts the outputs into their cells. Nothing may be recorded after it.
func (r *recorder) store() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endStream()
	for _, run := range r.runs {
		run.cell.SetOutputs(run.count, run.outputs)
	}
	clear(r.live)
}

func (r *recorder) endStream() {
	if r.streamText.Len() > 0 {
		r.addToLatest(notebook.Stream(r.streamName, r.streamText.String()))
		r.streamText.Reset()
	}
}

func (r *recorder) addToLatest(output notebook.Output) {
	if len(r.runs) > 0 {
		latest := r.runs[len(r.runs)-1]
		latest.outputs = append(latest.outputs, output)
	}
}
