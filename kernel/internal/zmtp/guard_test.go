package zmtp

import (
	"bytes"
	"net"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

// A script is a client that sends fixed bytes and ignores what it is sent.
type script struct {
	net.Conn
	*bytes.Reader
}

func (s script) Read(p []byte) (int, error) { return s.Reader.Read(p) }
func (script) Write(p []byte) (int, error)  { return len(p), nil }
func (script) SetDeadline(time.Time) error  { return nil }

// No bytes may make zmq4 panic, or disagree with the guard about where a message ends.
func FuzzGuard(f *testing.F) {
	greeting := make([]byte, greetingBytes)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	const ready = "\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"
	for _, rest := range []string{"\x01\x01a\x00\x02bc", "\x02\xff\x00\x00\x00\x00\x00\x00\x00", "\x04\x07\x04PING\x00\x00", "\x04\x00"} {
		f.Add([]byte(ready + rest))
	}
	f.Add([]byte("\x04\x08\x05READY\x01a"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		g := newGuard(script{Reader: bytes.NewReader(append(bytes.Clone(greeting), sent...))}, func(error) {})
		conn, err := handshake(g, zmq4.Router)
		if err != nil && bytes.HasPrefix(sent, []byte(ready)) {
			t.Fatal(err)
		}
		for err == nil {
			var m zmq4.Msg
			if m, err = conn.RecvMsg(); err == nil {
				seen := g.endMessage()
				if len(m.Frames) != seen.frames || uint64(len(m.Bytes())) != seen.bytes || m.Type != zmq4.UsrMsg {
					t.Fatalf("the guard saw %+v, and zmq4 %v", seen, m)
				}
			}
		}
	})
}
