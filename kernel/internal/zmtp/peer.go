package zmtp

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"
)

const (
	// A peer that is stuck is cut off when this much is waiting to be sent to it. One that still reads may have more.
	maxBacklogBytes, maxReadersBacklogBytes = 64 << 20, 256 << 20
	// A peer is stuck while it takes longer than stuckTime over one piece.
	pieceBytes, stuckTime = 256 << 10, 2 * time.Second
)

// A peer is one client's connection. Sending to it never blocks.
type peer struct {
	conn     net.Conn
	identity string
	topics   []string // guarded by the socket's lock
	warn     func(error)

	writingSince atomic.Pointer[time.Time] // nil between pieces

	mu      sync.Mutex
	changed sync.Cond
	queue   []zmq4.Msg
	backlog int // bytes in queue
	closing bool
}

func newPeer(conn net.Conn, identity string, warn func(error)) *peer {
	p := &peer{conn: conn, identity: identity, warn: warn}
	p.changed.L = &p.mu
	return p
}

func size(m zmq4.Msg) (bytes int) {
	const overhead = 32 // so that empty frames fill a queue too
	for _, frame := range m.Frames {
		bytes += overhead + len(frame)
	}
	return bytes
}

func (p *peer) send(m zmq4.Msg) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closing:
	case p.backlog > maxBacklogBytes && p.stuck(), p.backlog > maxReadersBacklogBytes:
		p.warn(fmt.Errorf("cut off a client that has left %d MB unread", p.backlog>>20))
		p.closing, p.queue, p.backlog = true, nil, 0
		_ = p.conn.Close()
	default:
		p.queue = append(p.queue, m)
		p.backlog += size(m)
	}
	p.changed.Signal()
}

// Write goes piece by piece, which tells a slow reader from a stuck one.
func (p *peer) Write(data []byte) (written int, err error) {
	defer p.writingSince.Store(nil)
	for piece := range slices.Chunk(data, pieceBytes) {
		p.writingSince.Store(new(time.Now()))
		n, err := p.conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (p *peer) stuck() bool {
	since := p.writingSince.Load()
	return since != nil && time.Since(*since) > stuckTime
}

func (p *peer) unsent() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.backlog
}

// finish makes write return once the queue is empty.
func (p *peer) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closing = true
	p.changed.Signal()
}

// next waits for a message to write, and reports whether it is the last for now.
func (p *peer) next() (m zmq4.Msg, last, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) == 0 {
		if p.closing {
			return m, true, false
		}
		p.changed.Wait()
	}
	m, p.queue[0] = p.queue[0], zmq4.Msg{}
	p.queue = p.queue[1:]
	p.backlog -= size(m)
	return m, len(p.queue) == 0, true
}

// write empties the queue into conn, which writes to buffer, and then hangs up.
func (p *peer) write(conn *zmq4.Conn, buffer *bufio.Writer) {
	defer func() { _ = p.conn.Close() }()
	for {
		m, last, ok := p.next()
		if !ok {
			return
		}
		var err error
		if m.Type == zmq4.CmdMsg {
			err = conn.SendCmd(zmq4.CmdPong, m.Frames[0])
		} else {
			err = conn.SendMsg(m)
		}
		if err == nil && last {
			err = buffer.Flush()
		}
		if err != nil {
			return
		}
	}
}
