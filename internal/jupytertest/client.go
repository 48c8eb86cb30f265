package jupytertest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"github.com/google/uuid"
)

const delimiter = "<IDS|MSG>"

// An Object is a JSON object.
type Object = map[string]any

// A Message is what a kernel sent.
type Message struct {
	Type    string
	Parent  string // the id of the request that led to it
	Content Object
}

// A Client is one front end. It reads only when asked to.
type Client struct {
	kernel *Kernel
	raw    map[Channel]net.Conn
	conns  map[Channel]*zmq4.Conn
}

// Connect returns a new client, once the kernel has welcomed its subscription.
func (k *Kernel) Connect() *Client {
	k.t.Helper()
	c := &Client{kernel: k, raw: map[Channel]net.Conn{}, conns: map[Channel]*zmq4.Conn{}}
	identity := zmq4.SocketIdentity(uuid.NewString())
	for channel, kind := range map[Channel]zmq4.SocketType{
		Shell: zmq4.Dealer, Control: zmq4.Dealer, Stdin: zmq4.Dealer, IOPub: zmq4.Sub, Heartbeat: zmq4.Req,
	} {
		var err error
		c.raw[channel] = k.Dial(channel)
		check(k.t, c.raw[channel].SetReadDeadline(time.Now().Add(Patience)))
		c.conns[channel], err = zmq4.Open(c.raw[channel], null.Security(), kind, identity, false, nil)
		check(k.t, err)
	}
	c.SendFrames(IOPub, [][]byte{{1}})
	if m := c.Receive(IOPub); m.Type != "iopub_welcome" {
		k.t.Fatalf("the first message on iopub is %v", m)
	}
	return c
}

// Close hangs up on every channel.
func (c *Client) Close() {
	for _, conn := range c.raw {
		check(c.kernel.t, conn.Close())
	}
}

// Conn returns the connection of a channel, for tests below the level of messages.
func (c *Client) Conn(channel Channel) *zmq4.Conn { return c.conns[channel] }

func sign(parts [][]byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(bytes.Join(parts, nil))
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Frames returns a signed message and its id. The signature is the second frame.
func (c *Client) Frames(kind string, content any) (frames [][]byte, id string) {
	return c.frames(kind, Object{}, content)
}

func (c *Client) frames(kind string, metadata Object, content any) (frames [][]byte, id string) {
	id = uuid.NewString()
	var parts [][]byte
	for _, part := range []any{Object{"msg_id": id, "msg_type": kind, "version": "5.5"}, Object{}, metadata, content} {
		text, err := json.Marshal(part)
		check(c.kernel.t, err)
		parts = append(parts, text)
	}
	return append([][]byte{[]byte(delimiter), sign(parts)}, parts...), id
}

// SendFrames sends frames as they are.
func (c *Client) SendFrames(channel Channel, frames [][]byte) {
	c.kernel.t.Helper()
	check(c.kernel.t, c.conns[channel].SendMsg(zmq4.NewMsgFrom(frames...)))
}

// Send sends a message and returns its id.
func (c *Client) Send(channel Channel, kind string, content any) string {
	c.kernel.t.Helper()
	return c.SendWith(channel, kind, Object{}, content)
}

// SendWith is Send for a message that has metadata.
func (c *Client) SendWith(channel Channel, kind string, metadata Object, content any) string {
	c.kernel.t.Helper()
	frames, id := c.frames(kind, metadata, content)
	c.SendFrames(channel, frames)
	return id
}

// Receive returns a channel's next message, having checked its signature and header.
func (c *Client) Receive(channel Channel) Message {
	t := c.kernel.t
	t.Helper()
	check(t, c.raw[channel].SetReadDeadline(time.Now().Add(Patience)))
	received, err := c.conns[channel].RecvMsg()
	if err != nil {
		t.Fatalf("reading %s: %v; the kernel's log:\n%s", channel, err, c.kernel.Log())
	}
	at := slices.IndexFunc(received.Frames, func(frame []byte) bool { return string(frame) == delimiter })
	frames := received.Frames[at+1:]
	if at < 0 || len(frames) < 5 || !bytes.Equal(frames[0], sign(frames[1:5])) {
		t.Fatalf("malformed or wrongly signed: %v", received)
	}
	var header, parent map[string]string
	var m Message
	check(t, json.Unmarshal(frames[1], &header))
	check(t, json.Unmarshal(frames[2], &parent))
	check(t, json.Unmarshal(frames[4], &m.Content))
	for _, field := range []string{"msg_id", "msg_type", "session", "username", "date", "version"} {
		if header[field] == "" {
			t.Fatalf("no %s in the header %s", field, frames[1])
		}
	}
	m.Type, m.Parent = header["msg_type"], parent["msg_id"]
	return m
}

// An Exchange is all that came of one request.
type Exchange struct {
	Reply     Object
	Published []Message // between its busy and idle statuses
}

// Published reads iopub until the request is done, and returns what was published for it.
func (c *Client) Published(id string) (published []Message) {
	c.kernel.t.Helper()
	for {
		switch m := c.Receive(IOPub); {
		case m.Parent != id:
		case m.Type != "status":
			published = append(published, m)
		case m.Content["execution_state"] == "idle":
			return published
		}
	}
}

// Await reads what comes of a request, whose reply must be the channel's next.
func (c *Client) Await(channel Channel, id string) Exchange {
	c.kernel.t.Helper()
	published := c.Published(id)
	reply := c.Receive(channel)
	if reply.Parent != id || !strings.HasSuffix(reply.Type, "_reply") {
		c.kernel.t.Fatalf("got %v, want the reply to %s", reply, id)
	}
	return Exchange{reply.Content, published}
}

// Request sends a request and awaits it.
func (c *Client) Request(channel Channel, kind string, content any) Exchange {
	c.kernel.t.Helper()
	return c.Await(channel, c.Send(channel, kind, content))
}

// Execute runs a cell.
func (c *Client) Execute(code string) Exchange {
	c.kernel.t.Helper()
	return c.Request(Shell, "execute_request", Object{"code": code})
}

// Stream returns all the text published on "stdout" or "stderr".
func (e Exchange) Stream(name string) string {
	var text strings.Builder
	for _, m := range e.Published {
		if m.Type == "stream" && m.Content["name"] == name {
			text.WriteString(m.Content["text"].(string))
		}
	}
	return text.String()
}
