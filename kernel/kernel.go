// Package kernel serves an interpreter to Jupyter, in version 5.5 of its protocol.
package kernel

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/internal/capture"
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/kernel/internal/adapter"
	"github.com/kiln-nb/kiln/kernel/internal/wire"
	"github.com/kiln-nb/kiln/kernel/internal/zmtp"
)

// A Config is what Serve needs.
type Config struct {
	ConnectionFile string // as written by Jupyter
	Version        string // Kiln's
	// NewInterpreter is called once, while the first requests are being answered.
	NewInterpreter func() (cell.Interpreter, error)
}

// Requests waiting on one channel. Beyond that they wait in the client.
const queueLength = 4096

// tidyTime is how long a cell gets to stop before the kernel exits. Jupyter sends SIGTERM after 2.5 s.
const tidyTime = time.Second

type server struct {
	version     string
	interpreter func() (cell.Interpreter, error)
	codec       *wire.Codec
	log         *log.Logger
	crashFile   string

	shell, control          channel
	iopub, stdin, heartbeat *zmtp.Socket
	output                  *output
	widgets                 *widgets
	adapter                 *adapter.Adapter

	cancelRequest atomic.Pointer[context.CancelFunc] // of the latest shell request
	cancelDebug   atomic.Pointer[context.CancelFunc] // of the debug request that is being answered
	inputReplies  atomic.Pointer[chan string]        // set while a line is awaited
	stop          context.CancelFunc
	shellTurn     chan struct{} // full while the shell's goroutine is at work

	announcing sync.Mutex
	underWay   *request // what the shell's goroutine has announced that it is busy with

	// These belong to the shell's goroutine.
	count   int
	history history
	aborted []*request // were waiting when a cell failed, and come before the rest
}

// A channel is a socket whose requests are handled one at a time.
type channel struct {
	socket   *zmtp.Socket
	requests chan *request
}

// Serve runs the kernel until a client shuts it down or the process that started
// it ends. Meanwhile it owns the standard streams and SIGINT. A cell
// may still be running when it returns, so the process should then exit.
func Serve(config Config) error {
	connection, err := wire.ReadConnection(config.ConnectionFile)
	if err != nil {
		return err
	}
	s := &server{
		version:     config.Version,
		interpreter: sync.OnceValues(config.NewInterpreter),
		log:         log.New(os.Stderr, "kiln: ", log.LstdFlags),
		shellTurn:   make(chan struct{}, 1),
	}
	if s.codec, err = wire.NewCodec(connection.SignatureScheme, connection.Key); err != nil {
		return err
	}
	// Jupyter gives a restarted kernel the same connection file.
	if s.crashFile, err = filepath.Abs(config.ConnectionFile + ".crash"); err != nil {
		return err
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)

	closeSockets, err := s.listen(connection)
	defer closeSockets()
	if err != nil {
		return err
	}
	s.output = newOutput(s.codec, s.iopub)
	if s.output.streams, err = capture.Start(s.output.stream, s.crashFile); err != nil {
		return err
	}
	defer s.output.streams.Close()
	s.log.SetOutput(s.output.streams.Stderr)
	s.widgets = newWidgets(s.output)
	defer display.Attach(s.widgets)()

	running, stop := context.WithCancel(context.Background())
	defer stop()
	s.stop = stop
	s.start(running)
	for {
		select {
		case <-interrupts:
			s.interrupt()
		case <-running.Done():
			s.endWork()
			return nil
		}
	}
}

// endWork lets a running cell run its deferred calls, and stop the programs that it has started.
func (s *server) endWork() {
	s.interrupt()
	select {
	case s.shellTurn <- struct{}{}:
	case <-time.After(tidyTime):
	}
}

// listen opens the five sockets. Even after an error, closeAll must be called.
func (s *server) listen(c wire.Connection) (closeAll func(), err error) {
	var opened []*zmtp.Socket
	open := func(name string, port int) *zmtp.Socket {
		if err != nil {
			return nil
		}
		network, address := c.Address(port)
		socket, failure := zmtp.Listen(network, address, s.log)
		if failure != nil {
			err = fmt.Errorf("cannot open the %s channel: %w", name, failure)
			return nil
		}
		opened = append(opened, socket)
		return socket
	}
	s.iopub = open("iopub", c.IOPub)
	s.shell = channel{open("shell", c.Shell), make(chan *request, queueLength)}
	s.control = channel{open("control", c.Control), make(chan *request, queueLength)}
	s.stdin = open("stdin", c.Stdin)
	s.heartbeat = open("heartbeat", c.Heartbeat)
	return func() {
		var closing sync.WaitGroup
		for _, socket := range opened {
			closing.Go(socket.Close)
		}
		closing.Wait()
	}, err
}

func (s *server) start(running context.Context) {
	s.iopub.Broadcast(func(topic string) [][]byte {
		return s.codec.Encode([][]byte{[]byte(topic)}, "iopub_welcome", nil, object{"subscription": topic})
	})
	s.heartbeat.Echo()
	s.stdin.Route(s.receiveInput)
	s.shell.socket.Route(s.receiver(s.shell))
	s.control.socket.Route(s.receiver(s.control))

	go s.serveShell(running)
	go s.serveControl(running)
	go func() {
		if _, err := s.interpreter(); err != nil {
			s.log.Printf("cannot start the interpreter: %v", err)
		}
	}()
	go func() {
		if awaitParent(os.Getenv("JPY_PARENT_PID")) {
			s.log.Print("stopping, as the process that started the kernel has ended")
			s.stop()
		}
	}()
}

func (s *server) receiver(c channel) zmtp.Handler {
	return func(identity string, frames [][]byte) {
		m, err := s.codec.Decode(frames)
		if err != nil {
			s.log.Printf("dropped a message: %v", err)
			return
		}
		r := &request{Message: m, socket: c.socket, sender: identity, received: time.Now()}
		if r.overtakes = c == s.shell && commHandlers[m.Type] != nil; r.overtakes {
			s.dispatch(context.Background(), commHandlers, r) // here, so that it is done before any cell sent after it
		} else {
			c.requests <- r
		}
	}
}

func (s *server) serveShell(running context.Context) {
	for running.Err() == nil {
		r := s.next()
		// Set before the busy status, so that a client that has seen it can interrupt.
		// The context is released by forgetting it: to cancel it would be an interrupt.
		ctx, cancel := context.WithCancel(context.Background())
		s.cancelRequest.Store(&cancel)
		s.shellTurn <- struct{}{}
		switch {
		case running.Err() != nil: // endWork may have interrupted before there was anything to cancel
		case r == nil:
			s.redraw(ctx)
		default:
			s.dispatch(ctx, shellHandlers, r)
		}
		<-s.shellTurn
		s.cancelRequest.Store(nil)
	}
}

// next waits for a shell request. It returns nil if there is none and a control has changed.
func (s *server) next() (r *request) {
	if len(s.aborted) > 0 {
		r, s.aborted = s.aborted[0], s.aborted[1:]
		return r
	} else if len(s.shell.requests) > 0 {
		return <-s.shell.requests
	}
	select {
	case r = <-s.shell.requests:
	case <-s.widgets.changed:
	}
	return r
}

func (s *server) interrupt() {
	for _, cancel := range []*context.CancelFunc{s.cancelRequest.Load(), s.cancelDebug.Load()} {
		if cancel != nil {
			(*cancel)()
		}
	}
}
