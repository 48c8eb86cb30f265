package kernel

import (
	"context"
	"encoding/json"
	"time"

	"github.com/kiln-nb/kiln/kernel/internal/stdin"
)

const (
	// endOfInput is the reply that consoles send for Ctrl-D.
	endOfInput = "\x04"
	// Output travels on another socket than the request for input, and should be seen first.
	outputLead = 20 * time.Millisecond
	// An interrupted reader is woken by the end of its input, but not before the
	// interpreter knows of the interrupt, or the cell would go on as if nothing had been typed.
	interruptLead = 100 * time.Millisecond
)

// openInput connects standard input to the client that sent r, until closeInput is called.
func (s *server) openInput(running context.Context, r *request, allowed bool) (closeInput func()) {
	var ask func(context.Context) (string, bool)
	if allowed {
		ask = func(open context.Context) (string, bool) { return s.ask(open, running, r) }
	}
	closeInput, err := stdin.Open(ask)
	if err != nil {
		s.log.Print(err)
		return func() {}
	}
	return closeInput
}

func (s *server) ask(open, running context.Context, r *request) (line string, ok bool) {
	s.output.streams.Flush()
	time.Sleep(outputLead)
	replies := make(chan string, 1)
	if open.Err() == nil && running.Err() == nil {
		s.inputReplies.Store(&replies)
		defer s.inputReplies.CompareAndSwap(&replies, nil)
		s.stdin.Send(r.sender, s.codec.Encode(r.Route, "input_request", r.Message, object{"prompt": "", "password": false}))
	}
	select {
	case line = <-replies:
		return line, line != endOfInput
	case <-running.Done():
		time.Sleep(interruptLead)
	case <-open.Done():
	}
	return "", false
}

func (s *server) receiveInput(_ string, frames [][]byte) {
	var content struct{ Value string }
	m, err := s.codec.Decode(frames)
	if err == nil {
		err = json.Unmarshal(m.Content, &content)
	}
	if err != nil {
		s.log.Printf("dropped a message on stdin: %v", err)
	} else if m.Type != "input_reply" {
		s.log.Printf("dropped a message on stdin: its type is %.80q", m.Type)
	} else if replies := s.inputReplies.Swap(nil); replies == nil {
		s.log.Print("dropped a message on stdin: no input was asked for")
	} else {
		*replies <- content.Value
	}
}
