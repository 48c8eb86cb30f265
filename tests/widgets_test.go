package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// A page keeps widgets' models as a browser does.
type page struct {
	*jupytertest.Client
	t      *testing.T
	models map[string]object
	status any
	heard  []jupytertest.Message
}

func (p *page) until(done func(jupytertest.Message) bool) jupytertest.Message {
	for {
		m := p.Receive(jupytertest.IOPub)
		p.heard = append(p.heard, m)
		id, _ := m.Content["comm_id"].(string)
		data, _ := m.Content["data"].(object)
		state, _ := data["state"].(object)
		switch m.Type {
		case "status":
			p.status = m.Content["execution_state"]
		case "comm_open":
			p.models[id] = state
		case "comm_close":
			delete(p.models, id)
		case "comm_msg":
			for name, value := range state {
				p.models[id][name] = value
			}
		}
		if done(m) {
			return m
		}
	}
}

func (p *page) finish(id string) {
	p.until(func(m jupytertest.Message) bool { return m.Parent == id && m.Content["execution_state"] == "idle" })
}

func (p *page) start(cell, code string) string {
	return p.SendWith(jupytertest.Shell, "execute_request", object{"cellId": cell}, object{"code": code})
}

func (p *page) run(cell, code string) {
	p.finish(p.start(cell, code))
	p.expect(code, p.Receive(jupytertest.Shell).Content["status"], "ok")
}

func (p *page) find(kind string) string {
	for id, state := range p.models {
		if state["_model_name"] == kind+"Model" {
			return id
		}
	}
	p.t.Fatalf("no %s among %v", kind, p.models)
	return ""
}

func (p *page) tell(kind string, data any) {
	p.finish(p.Send(jupytertest.Shell, "comm_msg", object{"comm_id": p.find(kind), "data": data}))
}

func (p *page) slide(to any) {
	p.tell("FloatSlider", object{"method": "update", "state": object{"value": to}})
}

func (p *page) awaitText(text string) jupytertest.Message {
	return p.until(func(m jupytertest.Message) bool {
		return m.Type != "execute_input" && strings.Contains(fmt.Sprint(m.Content), text)
	})
}

func (p *page) expect(what string, got, want any) {
	p.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func openPage(t *testing.T) (*jupytertest.Kernel, *page) {
	t.Parallel()
	k := jupytertest.Start(t, "ipc", []string{kiln(), "kernel", "-f"})
	return k, &page{Client: k.Connect(), t: t, models: map[string]object{}}
}

func TestControlsWorkWhileACellRuns(t *testing.T) {
	k, p := openPage(t)
	cell := p.start("a", `k, stop := viz.Slider("k", 0, 10, 1), viz.Button("stop")
for !stop() { time.Sleep(time.Millisecond) }
fmt.Println("ended at", k())`)
	p.awaitText(`[button "stop"]`)
	p.slide(7)
	for cause, bad := range map[string]any{"11 is not a value": 11, "<nil> is not a value": nil, "the limit is 65536": strings.Repeat("9", 1<<20)} {
		p.slide(bad)
		k.AwaitLog(cause)
	}
	p.tell("FloatSlider", []int{1})
	p.tell("Layout", object{"method": "update", "state": object{"value": 1}})
	p.finish(p.Send(jupytertest.Shell, "comm_msg", object{"comm_id": "gone", "data": object{}}))
	p.expect("the echo", p.models[p.find("FloatSlider")]["value"], 7)
	p.until(func(jupytertest.Message) bool { return true })
	p.expect("the status", p.status, "busy")

	reloaded := k.Connect()
	comms := reloaded.Request(jupytertest.Shell, "comm_info_request", object{"target_name": "jupyter.widget"}).Reply["comms"].(object)
	p.expect("comms", len(comms), len(p.models))
	asked := reloaded.Send(jupytertest.Shell, "comm_msg", object{"comm_id": p.find("FloatSlider"), "data": object{"method": "request_state"}})
	p.expect("the state", reloaded.Published(asked)[0].Content["data"].(object)["state"], p.models[p.find("FloatSlider")])

	p.Send(jupytertest.Shell, "comm_msg", object{"comm_id": p.find("Button"), "data": object{"method": "custom", "content": object{"event": "click"}}})
	p.expect("the output's parent", p.awaitText("ended at 7").Parent, cell)
}

func TestInteractRedrawsBetweenCells(t *testing.T) {
	_, p := openPage(t)
	const slider = `k := viz.Slider("k", 0, 10, 1)`
	p.run("a", slider)
	p.run("b", `scale := 1.0
viz.Interact(func() any {
	fmt.Println("printed", k())
	if k() == 3 { panic("three") }
	if k() == 4 { viz.Button("late") }
	for k() == 5 {}
	return fmt.Sprint("drawn ", scale*k())
})`)
	pane := func() string { return fmt.Sprint(p.models[p.find("Output")]["outputs"]) }
	slideAndAwait := func(to float64, text string) {
		t.Helper()
		if p.slide(to); !strings.Contains(pane(), text) {
			p.awaitText(text)
		}
	}
	slideAndAwait(2, "drawn 2")
	p.expect("prints", strings.Count(pane(), "printed"), 1)
	slideAndAwait(3, "In[2]:4")
	slideAndAwait(4, "before viz.Interact")

	p.run("c", "")
	p.Send(jupytertest.Shell, "comm_msg", object{"comm_id": p.find("FloatSlider"), "data": object{"method": "update", "state": object{"value": 5}}})
	p.until(func(m jupytertest.Message) bool { return m.Parent == "" && m.Content["execution_state"] == "busy" })
	p.Send(jupytertest.Control, "interrupt_request", object{})
	p.awaitText("Interrupt")

	p.start("c", "scale = 0\nfmt.Println(`begun`)\nfor k() != 6 {}\ntime.Sleep(50*time.Millisecond)\nscale = 10")
	p.awaitText("begun")
	p.slide(6)
	p.awaitText("drawn")
	p.expect("drawn after the cell", strings.Contains(pane(), "drawn 60"), true)
	p.Receive(jupytertest.Shell)
	for _, m := range p.heard {
		if m.Type == "stream" && m.Content["text"] != "begun\n" {
			t.Errorf("a cell got %v", m)
		}
	}

	open := len(p.models)
	p.run("a", slider)
	p.awaitText("drawn 10")
	p.expect("comms after running a cell again", len(p.models), open)
	p.run("c", "%reset")
	p.expect("comms after a reset", len(p.models), 0)
	p.run("", `for range 600 { viz.Button("") }`)
	p.expect("comms of too many widgets", len(p.models), 3*500)
}

func TestAPanicInTheFirstDrawingFailsTheCell(t *testing.T) {
	_, p := openPage(t)
	failed := p.Execute(`viz.Interact(func() any { fmt.Print("why"); panic("oops") })`)
	p.expect("the cell", []any{failed.Reply["ename"], failed.Stream("stdout")}, "[Panic why]")
	p.expect("the next", p.Execute(`viz.Button("b"); fmt.Print(1)`).Stream("stdout"), 1)
}

func TestABatchClientIsLeftNoWidgetsToSave(t *testing.T) {
	_, p := openPage(t)
	shown := p.Request(jupytertest.Shell, "execute_request", object{"allow_stdin": false, "code": `k := viz.Slider("k", 0, 10, 1)
viz.Interact(func() any { fmt.Print("printed"); return k() })`})
	var texts []any
	for _, m := range shown.Published[1:] {
		data, _ := m.Content["data"].(object)
		texts = append(texts, m.Type, data["text/plain"])
	}
	p.expect("outputs", texts, `[display_data [slider "k" from 0 to 10, starting at 1] stream <nil> display_data 1]`)
}
