package display

// A Stage is a Sink whose front end can answer: it shows controls, and outputs that follow them.
type Stage interface {
	Sink
	ShowControl(Control)
	// ShowPane calls Draw at once. Later it calls it between cells, whenever Stale says so.
	ShowPane(Pane)
	// CloseWidgets closes every control and pane.
	CloseWidgets()
}

// A Control is one of ipywidgets' standard controls.
type Control struct {
	Kind                 string         // such as "FloatSlider"
	State, Layout, Style map[string]any // attributes, as ipywidgets names them
	Text                 string         // stands in for it where there are no widgets

	// Attribute is the one in State that the user changes. A button has none.
	Attribute string
	// Set takes or refuses its new value, as decoded from JSON. A click is a nil.
	Set func(value any) error
	// Closed is called when the control is gone. Neither function may block or use the Stage.
	Closed func()
}

// A Pane is an output that is drawn again after its cell has ended.
type Pane struct {
	// Draw runs a cell's code. What that prints or shows goes into the pane, above the result, which may be nil.
	Draw  func() *Bundle
	Stale func() bool
}

// CurrentStage returns the attached sink, if that is a Stage.
func CurrentStage() (stage Stage, ok bool) {
	if s := sink.Load(); s != nil {
		stage, ok = (*s).(Stage)
	}
	return stage, ok
}
