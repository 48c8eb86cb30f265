package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/kiln-nb/kiln/kernel/internal/wire"
	"github.com/kiln-nb/kiln/kernel/internal/zmtp"
)

// An object is a message's content. JupyterLab discards a message with a null
// where it expects a list or an object, so those are never nil.
type object = map[string]any

type request struct {
	*wire.Message
	socket    *zmtp.Socket
	sender    string
	received  time.Time
	aborted   bool   // it was waiting when a cell failed
	overtakes bool   // it came on the shell channel, but waits for no cell
	after     func() // if set by the handler, runs once the request is fully answered
}

// A handler returns the content of the reply, or nil for a message that has none.
type handler func(s *server, ctx context.Context, r *request) (object, error)

var shellHandlers = map[string]handler{
	"execute_request":     with((*server).execute),
	"kernel_info_request": (*server).kernelInfo,
	"complete_request":    with((*server).complete),
	"inspect_request":     with((*server).inspect),
	"is_complete_request": with((*server).isComplete),
	"history_request":     with((*server).recall),
	"shutdown_request":    with((*server).shutdown), // older clients send it here
}

// Control requests are answered while a cell runs.
var controlHandlers = map[string]handler{
	"kernel_info_request": (*server).kernelInfo,
	"interrupt_request":   (*server).interruptCell,
	"shutdown_request":    with((*server).shutdown),
	"debug_request":       with((*server).debug),
}

// with makes a handler of a function that takes the request's content as a struct.
func with[T any](handle func(*server, context.Context, *request, T) object) handler {
	return func(s *server, ctx context.Context, r *request) (object, error) {
		var content T
		if err := json.Unmarshal(r.Content, &content); err != nil {
			return nil, err
		}
		return handle(s, ctx, r, content), nil
	}
}

// dispatch answers r between a busy and an idle status. Every request gets a
// reply, even a bad one, so that no client waits for ever.
func (s *server) dispatch(ctx context.Context, handlers map[string]handler, r *request) {
	s.announce(r, "busy")
	var reply object
	var err error
	if handle, ok := handlers[r.Type]; ok {
		reply, err = handle(s, ctx, r)
	} else {
		err = errors.New("it is not supported on this channel")
	}
	if err != nil {
		cause := fmt.Sprintf("refused %.80q: %v", r.Type, err)
		s.log.Print(cause)
		reply = object{"status": "error", "ename": "BadRequest", "evalue": cause, "traceback": []string{cause}}
		if r.Type == "execute_request" && r.socket == s.shell.socket {
			reply["execution_count"] = s.count // every such reply has one
		}
	}
	if name, ok := strings.CutSuffix(r.Type, "_request"); ok {
		r.socket.Send(r.sender, s.codec.Encode(r.Route, name+"_reply", r.Message, reply))
	}
	s.announce(r, "idle")
	if r.after != nil {
		r.after()
	}
}

func (s *server) kernelInfo(context.Context, *request) (object, error) {
	goVersion := strings.TrimPrefix(runtime.Version(), "go")
	return object{
		"status":                 "ok",
		"protocol_version":       wire.Version,
		"implementation":         "kiln",
		"implementation_version": s.version,
		"banner":                 fmt.Sprintf("Kiln %s: Go %s with tensors", s.version, goVersion),
		"help_links":             []object{{"text": "Go's standard library", "url": "https://pkg.go.dev/std"}},
		"debugger":               true,
		"supported_features":     []string{"debugger"},
		"language_info": object{
			"name":           "go",
			"version":        goVersion,
			"mimetype":       "text/x-go",
			"file_extension": ".go",
		},
	}, nil
}

func (s *server) interruptCell(context.Context, *request) (object, error) {
	s.interrupt()
	return object{"status": "ok"}, nil
}

// shutdown also serves a restart, for which Jupyter starts a new process.
func (s *server) shutdown(_ context.Context, r *request, content struct{ Restart bool }) object {
	s.interrupt()
	r.after = s.stop
	return object{"status": "ok", "restart": content.Restart}
}
