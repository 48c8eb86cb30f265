package kernel

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/go-zeromq/zmq4"

	"github.com/kiln-nb/kiln/internal/celltest"
	. "github.com/kiln-nb/kiln/internal/jupytertest"
)

func TestBadMessagesAreDropped(t *testing.T) {
	k, c := start(t)
	good, id := c.Frames("execute_request", Object{"code": ""})
	c.SendFrames(Shell, good)
	c.Await(Shell, id)

	forged, _ := c.Frames("execute_request", Object{"code": ""})
	forged[5] = []byte(`{"code":"print forged"}`)
	untyped, _ := c.Frames("", Object{})
	for cause, frames := range map[string][][]byte{
		"signature is wrong":  forged,
		"replay":              good,
		"no <IDS|MSG>":        good[1:],
		"after the delimiter": good[:4],
		"no msg_type":         untyped,
	} {
		c.SendFrames(Shell, frames)
		k.AwaitLog(cause)
	}
	equal(t, c.Execute("").Reply["execution_count"], 2.0)
}

func TestBadRequestsGetAnError(t *testing.T) {
	_, c := start(t)
	contains(t, c.Request(Shell, "execute_request", Object{"code": 1}).Reply, "BadRequest", "cannot unmarshal number", "execution_count:0")
	contains(t, c.Request(Shell, "teleport_request", Object{}).Reply, "BadRequest", "not supported")
	contains(t, c.Request(Control, "execute_request", Object{"code": ""}).Reply, "BadRequest", "not supported")
	alive(t, c)
}

func TestBadFramesAreDropped(t *testing.T) {
	k, c := start(t)
	k.Dial(Shell) // stays silent

	_, _ = k.Dial(Shell).Write(make([]byte, 64))
	k.AwaitLog("invalid ZMTP signature")

	greeting := make([]byte, 64)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	_, _ = k.Dial(Shell).Write(append(greeting, "\x04\x08\x05READY\x01a"...))
	k.AwaitLog("malformed handshake")

	_, _ = k.Connect().Conn(Shell).Write(binary.BigEndian.AppendUint64([]byte{2}, 1<<62))
	k.AwaitLog(fmt.Sprint("a frame of ", 1<<62))

	_ = k.Connect().Conn(Shell).SendMsg(zmq4.NewMsgFrom(make([][]byte, 5000)...))
	k.AwaitLog("more than 4096 frames")

	// The sender of an oversized message keeps its connection.
	frames, _ := c.Frames("execute_request", Object{"code": ""})
	c.SendFrames(Shell, append(frames, make([]byte, 129<<20)))
	k.AwaitLog(fmt.Sprint("a frame of ", 129<<20))
	equal(t, c.Execute("").Reply["execution_count"], 1.0)
}

func TestPingIsAnswered(t *testing.T) {
	_, c := start(t)
	equal(t, c.Conn(Shell).SendCmd(zmq4.CmdPing, []byte("\x00\x00context")), nil)
	pong, _ := c.Conn(Shell).RecvCmd()
	equal(t, pong, zmq4.Cmd{Name: zmq4.CmdPong, Body: []byte("context")})
	alive(t, c)
}

func TestEveryClientSeesOutputAndOnlyTheSenderTheReply(t *testing.T) {
	k, c := start(t)
	other := k.Connect()
	id := c.Send(Shell, "execute_request", Object{"code": "print a"})
	equal(t, other.Published(id), c.Await(Shell, id).Published)
	alive(t, other)
}

func TestStuckClientStallsNobody(t *testing.T) {
	k, c := start(t)
	k.Connect() // never reads
	lines := 7 << 20 / len(celltest.FloodLine)
	for range 10 {
		equal(t, len(c.Execute(fmt.Sprint("flood ", lines)).Stream("stdout")), lines*len(celltest.FloodLine))
	}
	k.AwaitLog("cut off a client")
}
