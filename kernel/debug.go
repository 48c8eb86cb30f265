package kernel

import (
	"context"

	"github.com/kiln-nb/kiln/kernel/internal/adapter"
)

// serveControl leaves debug requests to a goroutine of their own. One may run the
// user's code, and the request that interrupts that must not wait behind it.
func (s *server) serveControl(running context.Context) {
	s.adapter = adapter.New(s.interpreter, func(event object) { s.output.publish(s.output.latest.Load().request, "debug_event", event) })
	debugRequests := make(chan *request, queueLength)
	go func() {
		for r := range debugRequests {
			ctx, cancel := context.WithCancel(running)
			s.cancelDebug.Store(&cancel)
			s.dispatch(ctx, controlHandlers, r)
			s.cancelDebug.Store(nil)
			cancel()
		}
	}()
	for r := range s.control.requests {
		if r.Type == "debug_request" {
			debugRequests <- r
		} else {
			s.dispatch(running, controlHandlers, r)
		}
	}
}

func (s *server) debug(ctx context.Context, _ *request, content adapter.Request) object {
	return s.adapter.Answer(ctx, content)
}
