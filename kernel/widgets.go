package kernel

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/kernel/internal/wire"
)

// The names and versions of ipywidgets 8.
const (
	widgetTarget   = "jupyter.widget"
	widgetProtocol = "2.1.0"
	widgetView     = "application/vnd.jupyter.widget-view+json"

	baseModule, controlsModule, outputModule = "@jupyter-widgets/base", "@jupyter-widgets/controls", "@jupyter-widgets/output"
)

var moduleVersions = map[string]string{baseModule: "2.0.0", controlsModule: "2.0.0", outputModule: "1.0.0"}

// mostWidgets bounds those of deleted cells, and of clients that do not say which cell they run.
const mostWidgets = 500

// widgets adds ipywidgets' protocol to an output. It is the display.Stage of the process.
type widgets struct {
	*output
	changed chan struct{} // has an element if a pane may be stale

	mu     sync.Mutex
	open   []*widget // oldest first
	models map[string]*model
	cell   string // the front end's id of the latest cell, if it gave one
	batch  bool   // that cell's client said that nobody is there to type
}

// A widget is a control or a pane.
type widget struct {
	cell   string
	models []*model // the one that is shown comes last, after those that it refers to
	pane   *display.Pane
}

func (w *widget) shown() *model { return w.models[len(w.models)-1] }

// A model is the state that one comm shares with the front end.
type model struct {
	id      string
	state   object
	control *display.Control // nil if the user cannot change it
	widget  *widget
}

func newWidgets(o *output) *widgets {
	return &widgets{output: o, changed: make(chan struct{}, 1), models: map[string]*model{}}
}

func newModel(module, name, viewModule, view string, attributes object) *model {
	state := object{
		"_model_module": module, "_model_module_version": moduleVersions[module], "_model_name": name + "Model",
		"_view_module": viewModule, "_view_module_version": moduleVersions[viewModule], "_view_name": view + "View",
	}
	maps.Copy(state, attributes)
	return &model{id: uuid.NewString(), state: state}
}

func (m *model) reference() string { return "IPY_MODEL_" + m.id }

func (ws *widgets) ShowControl(c display.Control) {
	layout := newModel(baseModule, "Layout", baseModule, "Layout", c.Layout)
	style := newModel(controlsModule, "DescriptionStyle", baseModule, "Style", c.Style)
	shown := newModel(controlsModule, c.Kind, controlsModule, c.Kind, c.State)
	shown.control, shown.state["layout"], shown.state["style"] = &c, layout.reference(), style.reference()
	ws.show(&widget{models: []*model{layout, style, shown}}, display.Text(c.Text))
	ws.wake() // it may replace one that a pane reads
}

// show opens w's comms and displays it. A viewer without widgets shows the fallback.
func (ws *widgets) show(w *widget, fallback display.Bundle) {
	ws.register(w)
	fallback.Data = maps.Clone(fallback.Data)
	fallback.Data[widgetView] = object{"model_id": w.shown().id, "version_major": 2, "version_minor": 0}
	ws.Show("", fallback)
}

func (ws *widgets) register(w *widget) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.open) == mostWidgets {
		oldest := ws.open[0]
		ws.closeWhere(func(w *widget) bool { return w == oldest })
	}
	w.cell, ws.open = ws.cell, append(ws.open, w)
	// nbconvert saves the widgets that a cell's own messages open, and its HTML is then blank in
	// their place unless it can fetch a script. Those without a parent it shows as their fallback.
	parent := ws.latest.Load().request
	if ws.batch {
		parent = nil
	}
	for _, m := range w.models {
		m.widget, ws.models[m.id] = w, m
		content := object{"comm_id": m.id, "target_name": widgetTarget, "data": object{"state": m.state, "buffer_paths": []any{}}}
		ws.socket.Publish(ws.codec.EncodeWith([][]byte{[]byte("comm_open")}, "comm_open", parent, object{"version": widgetProtocol}, content))
	}
}

// closeWhere needs the lock.
func (ws *widgets) closeWhere(doomed func(*widget) bool) {
	ws.open = slices.DeleteFunc(ws.open, func(w *widget) bool {
		if !doomed(w) {
			return false
		}
		for _, m := range slices.Backward(w.models) {
			delete(ws.models, m.id)
			ws.publish(nil, "comm_close", object{"comm_id": m.id, "data": object{}})
			if m.control != nil {
				m.control.Closed()
			}
		}
		return true
	})
}

func (ws *widgets) CloseWidgets() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.closeWhere(func(*widget) bool { return true })
}

// enterCell closes the widgets of the cell's last run, whose outputs the front end has just cleared.
func (ws *widgets) enterCell(request *wire.Message, batch bool) {
	var metadata struct{ CellID string }
	_ = json.Unmarshal(request.Metadata, &metadata) // it is optional
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.cell, ws.batch = metadata.CellID, batch
	ws.closeWhere(func(w *widget) bool { return w.cell != "" && w.cell == ws.cell })
}

func (ws *widgets) wake() {
	select {
	case ws.changed <- struct{}{}:
	default:
	}
}
