package zmtp

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net"
)

// Limits on one incoming message.
const (
	maxMessageBytes = 128 << 20
	maxFrames       = 4096
)

// The framing of ZMTP 3.
const (
	greetingBytes = 64
	flagMore      = 1
	flagLong      = 2
	flagCommand   = 4
)

// A guard stands between a connection and zmq4, which allocates whatever length
// a frame claims. It lets zmq4 see only frame headers that it has checked.
type guard struct {
	net.Conn
	in   *bufio.Reader
	out  io.Writer
	warn func(error)

	header []byte // checked, and not yet handed on
	body   uint64 // bytes to hand on before the next header

	// After the handshake, commands are handed on as plain messages, as zmq4
	// would answer a PING in the middle of whatever is being written.
	open bool

	message incoming
}

// incoming describes the message being read.
type incoming struct {
	frames    int
	bytes     uint64
	command   bool
	oversized bool // its frames have been emptied
}

func newGuard(conn net.Conn, warn func(error)) *guard {
	return &guard{Conn: conn, in: bufio.NewReader(conn), out: conn, warn: warn, body: greetingBytes}
}

func (g *guard) Write(p []byte) (int, error) { return g.out.Write(p) }

func (g *guard) Read(p []byte) (int, error) {
	if len(g.header) == 0 && g.body == 0 {
		if err := g.nextFrame(); err != nil {
			return 0, err
		}
	}
	if len(g.header) > 0 {
		n := copy(p, g.header)
		g.header = g.header[n:]
		return n, nil
	}
	n, err := g.in.Read(p[:min(uint64(len(p)), g.body)])
	g.body -= uint64(n)
	return n, err
}

func (g *guard) nextFrame() error {
	flags, err := g.in.ReadByte()
	if err != nil {
		return err
	}
	var length [8]byte
	digits := length[7:]
	if flags&flagLong != 0 {
		digits = length[:]
	}
	if _, err := io.ReadFull(g.in, digits); err != nil {
		return err
	}
	size, m := binary.BigEndian.Uint64(length[:]), &g.message

	if m.frames++; m.frames > maxFrames {
		return fmt.Errorf("a message has more than %d frames", maxFrames)
	}
	if !m.oversized && size > maxMessageBytes-m.bytes {
		m.oversized = true
		g.warn(fmt.Errorf("dropped a message with a frame of %d bytes: a message may have %d", size, maxMessageBytes))
	}
	if m.oversized {
		if _, err := io.CopyN(io.Discard, g.in, int64(min(size, math.MaxInt64))); err != nil {
			return err
		}
		size = 0
	}
	if g.open && flags&flagCommand != 0 {
		m.command = true
		flags &^= flagCommand
	}
	m.bytes += size
	g.header, g.body = binary.BigEndian.AppendUint64([]byte{flags | flagLong}, size), size
	return nil
}

// endMessage describes the message that zmq4 has just returned.
func (g *guard) endMessage() incoming {
	m := g.message
	g.message = incoming{}
	return m
}
