// Package zmtp provides the listening ZeroMQ sockets that a Jupyter kernel needs.
//
// It builds on zmq4's connections and not on its sockets. With those, one client
// that stays silent or stops reading stalls the rest, queues have no bound, and
// a bad frame ends the process before any signature is checked.
package zmtp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"github.com/google/uuid"
)

const (
	handshakeTime = 10 * time.Second
	lingerTime    = time.Second // for unsent messages, on closing
)

// A Handler receives a message and its sender's identity. It runs on that
// sender's goroutine, and the sender is not read again until it returns.
type Handler func(identity string, frames [][]byte)

// A Socket serves any number of clients at one address.
type Socket struct {
	listener net.Listener
	log      *log.Logger
	writers  sync.WaitGroup

	mu     sync.Mutex
	peers  []*peer // oldest first
	closed bool
}

// Listen opens a socket on network "tcp" or "unix". Clients wait until Route,
// Broadcast or Echo says what kind of socket it is.
func Listen(network, address string, log *log.Logger) (*Socket, error) {
	if network == "unix" {
		// A killed kernel leaves its socket behind, and its successor gets the same name.
		if info, err := os.Lstat(address); err == nil && info.Mode()&os.ModeSocket != 0 {
			_ = os.Remove(address) // or else Listen says what is wrong
		}
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	return &Socket{listener: listener, log: log}, nil
}

// Route makes s a ROUTER, which is answered with Send.
func (s *Socket) Route(handle Handler) {
	go s.accept(zmq4.Router, func(p *peer, frames [][]byte) { handle(p.identity, frames) })
}

// Echo makes s a REP that returns each message to its sender.
func (s *Socket) Echo() {
	go s.accept(zmq4.Rep, func(p *peer, frames [][]byte) { p.send(zmq4.NewMsgFrom(frames...)) })
}

// Broadcast makes s an XPUB, which is fed with Publish. The first message of a
// subscription is the one that welcome returns.
func (s *Socket) Broadcast(welcome func(topic string) [][]byte) {
	const unsubscribe, subscribe, maxTopics, maxTopicBytes = 0, 1, 256, 1024
	go s.accept(zmq4.XPub, func(p *peer, frames [][]byte) {
		if len(frames) != 1 || len(frames[0]) == 0 || len(frames[0]) > maxTopicBytes {
			p.warn(errors.New("dropped a malformed subscription"))
			return
		}
		topic := string(frames[0][1:])
		s.mu.Lock()
		defer s.mu.Unlock()
		switch i := slices.Index(p.topics, topic); {
		case frames[0][0] == subscribe && len(p.topics) < maxTopics:
			p.topics = append(p.topics, topic)
			p.send(zmq4.NewMsgFrom(welcome(topic)...))
		case frames[0][0] == unsubscribe && i >= 0:
			p.topics = slices.Delete(p.topics, i, i+1)
		}
	})
}

// Send queues a message for the newest client with the given identity, if there is one.
func (s *Socket) Send(identity string, frames [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Backward(s.peers) {
		if p.identity == identity {
			p.send(zmq4.NewMsgFrom(frames...))
			return
		}
	}
}

// Publish queues a message for each client with a topic that starts its first frame.
func (s *Socket) Publish(frames [][]byte) {
	wanted := func(topic string) bool { return bytes.HasPrefix(frames[0], []byte(topic)) }
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		if slices.ContainsFunc(p.topics, wanted) {
			p.send(zmq4.NewMsgFrom(frames...))
		}
	}
}

// Yield waits a little if every subscriber is behind, and for as long as one that still reads is far
// behind. A producer that calls it loses nothing for a slow reader, and is never stopped by a stuck one.
func (s *Socket) Yield() {
	const patience, step = 200 * time.Millisecond, 2 * time.Millisecond
	for waited := time.Duration(0); waited < patience && s.congested() || s.outrunning(); waited += step {
		time.Sleep(step)
	}
}

func (s *Socket) outrunning() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.peers, func(p *peer) bool { return p.unsent() > maxBacklogBytes/2 && !p.stuck() })
}

func (s *Socket) congested() (congested bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		if len(p.topics) > 0 {
			if congested = p.unsent() > maxBacklogBytes/16; !congested {
				break
			}
		}
	}
	return congested
}

// Close sends what is queued, as far as clients take it promptly, and hangs up.
func (s *Socket) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	s.closed = true
	for _, p := range s.peers {
		_ = p.conn.SetWriteDeadline(time.Now().Add(lingerTime))
		p.finish()
	}
	s.mu.Unlock()
	s.writers.Wait()
}

func (s *Socket) accept(kind zmq4.SocketType, handle func(*peer, [][]byte)) {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // probably out of descriptors, which may pass
			s.warn(err)
			time.Sleep(time.Second)
			continue
		}
		go func() {
			if err := s.serve(conn, kind, handle); err != nil && !hungUp(err) {
				s.warn(fmt.Errorf("closed a connection: %w", err))
			}
		}()
	}
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, zmq4.ErrClosedConn) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func (s *Socket) warn(err error) { s.log.Printf("%v: %v", s.listener.Addr(), err) }

func (s *Socket) serve(raw net.Conn, kind zmq4.SocketType, handle func(*peer, [][]byte)) error {
	defer func() { _ = raw.Close() }()
	g := newGuard(raw, s.warn)
	conn, err := handshake(g, kind)
	if err != nil {
		return err
	}
	identity := conn.Peer.Meta["Identity"]
	if identity == "" {
		identity = uuid.NewString()
	}
	p := newPeer(raw, identity, s.warn)
	buffer := bufio.NewWriterSize(p, 32<<10)
	g.out = buffer
	if !s.join(p, func() { p.write(conn, buffer) }) {
		return nil
	}
	defer s.leave(p)

	for {
		m, err := conn.RecvMsg()
		if err != nil {
			return err
		}
		switch seen := g.endMessage(); {
		case seen.oversized:
		case seen.command:
			const ttlBytes = 2
			if body, ok := bytes.CutPrefix(m.Frames[0], []byte("\x04PING")); ok && len(body) >= ttlBytes {
				p.send(zmq4.Msg{Type: zmq4.CmdMsg, Frames: [][]byte{body[ttlBytes:]}})
			}
		default:
			handle(p, m.Frames)
		}
	}
}

func handshake(g *guard, kind zmq4.SocketType) (conn *zmq4.Conn, err error) {
	defer func() {
		if cause := recover(); cause != nil { // zmq4 indexes past the end of a short READY
			err = fmt.Errorf("malformed handshake: %v", cause)
		}
	}()
	if err := g.SetDeadline(time.Now().Add(handshakeTime)); err != nil {
		return nil, err
	}
	if conn, err = zmq4.Open(g, null.Security(), kind, nil, true, nil); err != nil {
		return nil, err
	}
	g.endMessage()
	g.open = true
	return conn, g.SetDeadline(time.Time{})
}

// join adds p and starts its writer.
func (s *Socket) join(p *peer, write func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	s.peers = append(s.peers, p)
	s.writers.Go(write)
	return true
}

func (s *Socket) leave(p *peer) {
	p.finish()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = slices.DeleteFunc(s.peers, func(other *peer) bool { return other == p })
}
