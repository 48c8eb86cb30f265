package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kiln-nb/kiln/kernel/internal/wire"
)

// mostCommBytes is far more than any control's value needs.
const mostCommBytes = 64 << 10

// These come on the shell channel, but are answered as they arrive, even while a cell runs.
var commHandlers = map[string]handler{
	"comm_info_request": withComm((*widgets).list),
	"comm_open":         withComm((*widgets).refuse),
	"comm_msg":          withComm((*widgets).receive),
	"comm_close":        withComm((*widgets).closedByClient),
}

type commContent struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name"`
	Data   json.RawMessage
}

func withComm(handle func(*widgets, *wire.Message, commContent) (object, error)) handler {
	return func(s *server, _ context.Context, r *request) (object, error) {
		if len(r.Content) > mostCommBytes {
			return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(r.Content), mostCommBytes)
		}
		var content commContent
		if err := json.Unmarshal(r.Content, &content); err != nil {
			return nil, err
		}
		s.widgets.mu.Lock()
		defer s.widgets.mu.Unlock()
		return handle(s.widgets, r.Message, content)
	}
}

func (ws *widgets) list(_ *wire.Message, content commContent) (object, error) {
	comms := object{}
	if content.Target == "" || content.Target == widgetTarget {
		for id := range ws.models {
			comms[id] = object{"target_name": widgetTarget}
		}
	}
	return object{"status": "ok", "comms": comms}, nil
}

// refuse closes a comm at once, as the protocol asks when its target is unknown. A reloaded
// page that is refused jupyter.widget.control lists the comms, and asks each for its state.
func (ws *widgets) refuse(m *wire.Message, content commContent) (object, error) {
	ws.publish(m, "comm_close", object{"comm_id": content.ID, "data": object{}})
	return nil, nil
}

func (ws *widgets) closedByClient(_ *wire.Message, content commContent) (object, error) {
	if closed := ws.models[content.ID]; closed != nil {
		ws.closeWhere(func(w *widget) bool { return w == closed.widget })
	}
	return nil, nil
}

func (ws *widgets) receive(m *wire.Message, content commContent) (object, error) {
	to := ws.models[content.ID]
	if to == nil {
		return nil, fmt.Errorf("there is no comm %.80q", content.ID)
	}
	var data struct {
		Method  string
		State   object
		Content struct{ Event string }
	}
	if err := json.Unmarshal(content.Data, &data); err != nil {
		return nil, err
	}
	control := to.control
	switch {
	case data.Method == "request_state":
		ws.sendState(m, to, "update", to.state)
		return nil, nil
	case data.Method == "update" && control != nil && control.Attribute != "":
		return nil, ws.change(m, to, data.State)
	case data.Method == "custom" && control != nil && control.Attribute == "" && data.Content.Event == "click":
		defer ws.wake()
		return nil, control.Set(nil)
	}
	return nil, fmt.Errorf("a %s does not take this %.80q", to.state["_model_name"], data.Method)
}

// change gives a control its new value. The echo tells other pages of it, or takes back a value that was refused.
func (ws *widgets) change(m *wire.Message, to *model, state object) error {
	name := to.control.Attribute
	value, ok := state[name]
	if !ok {
		return errors.New("only the " + name + " can be changed")
	}
	err := to.control.Set(value)
	if err == nil {
		to.state[name] = value
		ws.wake()
	}
	ws.sendState(m, to, "echo_update", object{name: to.state[name]})
	return err
}

func (ws *widgets) sendState(parent *wire.Message, of *model, method string, state object) {
	ws.publish(parent, "comm_msg", object{"comm_id": of.id, "data": object{"method": method, "state": state, "buffer_paths": []any{}}})
}

// announce publishes a request's status. A front end takes the latest for the kernel's
// own, so a comm message's idle is followed by the busy of any cell that it overtook.
func (s *server) announce(r *request, state string) {
	s.announcing.Lock()
	defer s.announcing.Unlock()
	s.output.status(r.Message, state)
	switch {
	case r.overtakes && state == "idle" && s.underWay != nil:
		s.output.status(s.underWay.Message, "busy")
	case r.overtakes || r.socket == s.control.socket:
	case state == "busy":
		s.underWay = r
	default:
		s.underWay = nil
	}
}
