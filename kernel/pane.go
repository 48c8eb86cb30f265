package kernel

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/capture"
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
)

const (
	// leastRedrawPause keeps a dragged slider from sending more pictures than a page can show.
	leastRedrawPause = time.Second / 25
	// A pane is sent whole each time, so it holds only so much besides its result.
	mostPaneOutputs, mostPaneText = 100, 256 << 10
	// The kernel panel belongs to the cell, even if it appears during a pane's first drawing.
	panelType = "application/vnd.kiln.profile+json"
)

// ShowPane uses an Output widget, which unlike a display id can still be reached after the page is reloaded.
func (ws *widgets) ShowPane(p display.Pane) {
	ws.mu.Lock()
	batch := ws.batch
	ws.mu.Unlock()
	d := new(drawing)
	if !batch { // or else what it prints must be saved with the notebook
		ws.divert(d)
	}
	var result *display.Bundle
	drawn := false
	defer func() {
		ws.restore(d)
		if !drawn { // the cell fails, and what was printed may tell why
			ws.stream(capture.Stdout, d.printed())
		}
	}()
	result, drawn = p.Draw(), true
	ws.restore(d)
	fallback := display.Text(d.printed())
	if result != nil {
		fallback = *result
	}
	shown := newModel(outputModule, "Output", outputModule, "Output", object{"outputs": d.outputs(result)})
	ws.show(&widget{models: []*model{shown}, pane: &p}, fallback)
}

// redraw brings the stale panes up to date. It runs on the shell's goroutine, and so between cells.
func (s *server) redraw(ctx context.Context) {
	ws := s.widgets
	ws.mu.Lock()
	stale := slices.DeleteFunc(slices.Clone(ws.open), func(w *widget) bool { return w.pane == nil || !w.pane.Stale() })
	ws.mu.Unlock()
	if len(stale) == 0 {
		return
	}
	interpreter, _ := s.interpreter() // it has run the panes' cells
	caller, ok := interpreter.(cell.Caller)
	if !ok {
		return
	}
	rested := time.After(leastRedrawPause)
	unasked := new(request)
	s.announce(unasked, "busy")
	for _, w := range stale {
		state := object{"outputs": ws.draw(ctx, caller, w.pane)}
		ws.mu.Lock()
		if m := ws.models[w.shown().id]; m != nil {
			m.state["outputs"] = state["outputs"]
			ws.sendState(nil, m, "update", state)
		}
		ws.mu.Unlock()
		ws.socket.Yield()
	}
	s.announce(unasked, "idle")
	<-rested
}

func (ws *widgets) draw(ctx context.Context, caller cell.Caller, p *display.Pane) []object {
	d, results := new(drawing), make(chan *display.Bundle, 1)
	ws.divert(d)
	err := caller.Call(ctx, func() { results <- p.Draw() })
	ws.restore(d)
	if err != nil {
		return append(d.outputs(nil), asOutput("error", errorContent(err)))
	}
	select {
	case result := <-results:
		return d.outputs(result)
	default: // it called os.Exit(0) or runtime.Goexit
		return d.outputs(nil)
	}
}

// divert sends new outputs to d, and not to the latest cell, until restore is called or a cell ends.
func (o *output) divert(d *drawing) {
	o.streams.Flush()
	o.diverted.Store(d)
}

func (o *output) restore(d *drawing) {
	o.streams.Flush()
	o.diverted.CompareAndSwap(d, nil)
}

// A drawing is what a pane's function printed and showed in one call.
type drawing struct {
	mu        sync.Mutex
	parts     []part
	textBytes int
	cut       bool
}

// A part is some text from a stream, or else a display.
type part struct {
	stream, text string
	id           string
	bundle       display.Bundle
}

// take adds p, and reports whether it belongs here. A nil drawing takes nothing.
func (d *drawing) take(p part) bool {
	if d == nil || p.bundle.Data[panelType] != nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.textBytes += len(p.text)
	switch last := len(d.parts) - 1; {
	case d.cut || d.textBytes > mostPaneText || len(d.parts) == mostPaneOutputs:
		d.cut = true
	case p.stream != "" && last >= 0 && d.parts[last].stream == p.stream:
		d.parts[last].text += p.text
	default:
		d.parts = append(d.parts, p)
	}
	return true
}

// update replaces a display, and reports whether it was here.
func (d *drawing) update(id string, b display.Bundle) bool {
	if d == nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.parts, func(p part) bool { return p.id == id })
	if i >= 0 {
		d.parts[i].bundle = b
	}
	return i >= 0
}

func (d *drawing) printed() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var text strings.Builder
	for _, p := range d.parts {
		if text.WriteString(p.text); p.stream == "" {
			text.WriteString(p.bundle.Plain() + "\n")
		}
	}
	return text.String()
}

// outputs returns the parts and then the result, as a notebook file would hold them.
func (d *drawing) outputs(result *display.Bundle) []object {
	d.mu.Lock()
	defer d.mu.Unlock()
	parts := slices.Clone(d.parts)
	if d.cut {
		parts = append(parts, part{stream: capture.Stderr, text: "(more output is left out)\n"})
	}
	if result != nil {
		parts = append(parts, part{bundle: *result})
	}
	outputs := []object{}
	for _, p := range parts {
		if p.stream != "" {
			outputs = append(outputs, asOutput("stream", object{"name": p.stream, "text": p.text}))
		} else {
			outputs = append(outputs, asOutput("display_data", bundleContent("", p.bundle)))
		}
	}
	return outputs
}

func asOutput(kind string, content object) object {
	content["output_type"] = kind
	return content
}
