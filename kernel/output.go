package kernel

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/kiln-nb/kiln/internal/capture"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/kernel/internal/wire"
	"github.com/kiln-nb/kiln/kernel/internal/zmtp"
)

// A pace is how fast a cell may produce output before it is made to wait.
type pace struct{ messagesPerSecond, messageBurst, bytesPerSecond, byteBurst int }

var (
	// Jupyter Server discards output beyond 3,000 messages or 3 MB of stream text
	// in three seconds. A burst and three seconds' worth stay below both.
	serverPace = pace{500, 1000, 550_000, 1_000_000}
	// Other clients have no limit, but must stay able to show an interrupt promptly.
	directPace = pace{5000, 5000, 16_000_000, 8_000_000}
)

// An output publishes on iopub. It is a display.Sink.
type output struct {
	codec   *wire.Codec
	socket  *zmtp.Socket
	streams *capture.Capture
	pace    pace

	latest   atomic.Pointer[destination]
	muted    atomic.Bool
	diverted atomic.Pointer[drawing] // set while a pane is drawn
}

// A destination is the cell that gets output, from its start until the next
// one's, so that what its goroutines print later still arrives.
type destination struct {
	request         *wire.Message
	messages, bytes *rate.Limiter // the server too counts afresh for each cell
}

func newOutput(codec *wire.Codec, socket *zmtp.Socket) *output {
	o := &output{codec: codec, socket: socket, pace: directPace}
	if _, ok := os.LookupEnv("JPY_SESSION_NAME"); ok { // set by Jupyter Server
		o.pace = serverPace
	}
	o.beginCell(nil)
	return o
}

func (o *output) beginCell(request *wire.Message) {
	o.latest.Store(&destination{
		request:  request,
		messages: rate.NewLimiter(rate.Limit(o.pace.messagesPerSecond), o.pace.messageBurst),
		bytes:    rate.NewLimiter(rate.Limit(o.pace.bytesPerSecond), o.pace.byteBurst),
	})
}

// mute discards new outputs until unmute is called.
func (o *output) mute() (unmute func()) {
	o.streams.Flush()
	o.muted.Store(true)
	return func() { o.muted.Store(false) }
}

// publish sends a message at once, and returns its size.
func (o *output) publish(parent *wire.Message, kind string, content object) (bytes int) {
	frames := o.codec.Encode([][]byte{[]byte(kind)}, kind, parent, content)
	o.socket.Publish(frames)
	for _, frame := range frames {
		bytes += len(frame)
	}
	return bytes
}

func (o *output) status(parent *wire.Message, state string) {
	o.publish(parent, "status", object{"execution_state": state})
}

// add gives the latest cell a new output.
func (o *output) add(kind string, content object) {
	if !o.muted.Load() {
		o.send(kind, content)
	}
}

// send publishes for the latest cell, and then waits if the cell is ahead of its pace.
func (o *output) send(kind string, content object) {
	to := o.latest.Load()
	bytes := o.publish(to.request, kind, content)
	delay := to.messages.Reserve().Delay()
	if kind == "stream" {
		delay = max(delay, to.bytes.ReserveN(time.Now(), min(bytes, o.pace.byteBurst)).Delay())
	}
	time.Sleep(delay)
	o.socket.Yield()
}

func (o *output) stream(name, text string) {
	if text != "" && !o.diverted.Load().take(part{stream: name, text: text}) {
		o.add("stream", object{"name": name, "text": text})
	}
}

func (o *output) Show(id string, b display.Bundle) {
	o.streams.Flush()
	if !o.diverted.Load().take(part{id: id, bundle: b}) {
		o.add("display_data", bundleContent(id, b))
	}
}

func (o *output) Update(id string, b display.Bundle) {
	if !o.diverted.Load().update(id, b) {
		o.send("update_display_data", bundleContent(id, b))
	}
}

func bundleContent(id string, b display.Bundle) object {
	data, metadata := b.JSON()
	content := object{"data": data, "metadata": metadata}
	if id != "" {
		content["transient"] = object{"display_id": id}
	}
	return content
}
