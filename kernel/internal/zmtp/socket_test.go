package zmtp

import (
	"log"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestASlowSubscriberLosesNothing(t *testing.T) {
	const messages, each = 80, 4 << 20 // more than any backlog may hold
	s := must(Listen("tcp", "127.0.0.1:0", log.New(t.Output(), "", 0)))
	defer s.Close()
	s.Broadcast(func(string) [][]byte { return [][]byte{{}} })
	var readers sync.WaitGroup
	for _, pause := range []time.Duration{0, 10 * time.Millisecond} {
		raw := must(net.Dial("tcp", s.listener.Addr().String()))
		t.Cleanup(func() { _ = raw.Close() })
		conn := must(zmq4.Open(raw, null.Security(), zmq4.Sub, nil, false, nil))
		must(0, conn.SendMsg(zmq4.NewMsg([]byte{1})))
		must(conn.RecvMsg())
		readers.Go(func() {
			for i := range messages {
				if m, err := conn.RecvMsg(); err != nil || m.Frames[0][0] != byte(i) {
					t.Errorf("a reader that pauses for %v lost message %d: %v", pause, i, err)
					return
				}
				time.Sleep(pause)
			}
		})
	}
	body := make([]byte, each)
	for i := range messages {
		s.Publish([][]byte{{byte(i)}, body})
		s.Yield()
	}
	readers.Wait()
}
