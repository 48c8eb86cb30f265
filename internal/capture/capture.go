// Package capture collects what the process writes to standard output and
// error, including what compiled code and child processes write there.
//
// Both streams become pipes. To learn when everything written so far has been
// read, Flush sends a marker down each pipe and waits for it to come out.
package capture

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
	"unicode/utf8"
)

// The names of the streams, as notebooks spell them.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

const (
	batchBytes = 64 << 10
	batchDelay = 30 * time.Millisecond
)

// A Capture owns the process's standard output and error until it is closed.
type Capture struct {
	// Stdout and Stderr lead where the streams led before.
	Stdout, Stderr *os.File

	emit    func(stream, text string)
	marker  []byte
	streams []*stream
	undo    []func()

	flushing sync.Mutex // one marker at a time is in each pipe

	mu    sync.Mutex // held during emit, which keeps batches in order
	timer *time.Timer
}

type stream struct {
	name    string
	input   *os.File      // our own write end, which user code cannot close
	reached chan struct{} // receives once per marker; closed when reading ends
	pending []byte
}

// Start redirects both streams. Their text goes to emit in batches that never
// split a character. Calls to emit do not overlap, and while one blocks, so do
// the writers: memory stays bounded and nothing is lost.
//
// If the Go runtime aborts the process, its report goes to the original
// standard error and, unless crashFile is empty, into that file.
func Start(emit func(stream, text string), crashFile string) (*Capture, error) {
	// No text contains 0xFF, so waiting for the rest of a marker never delays text.
	c := &Capture{emit: emit, marker: []byte("\xff" + rand.Text())}
	stdout, err := c.divert(Stdout, &os.Stdout, &c.Stdout)
	if err != nil {
		return nil, err
	}
	go c.read(c.streams[0], stdout)
	stderr, err := c.divert(Stderr, &os.Stderr, &c.Stderr)
	if err != nil {
		c.Close()
		return nil, err
	}
	go c.read(c.streams[1], witness(stderr, c.Stderr, crashFile))
	return c, nil
}

// divert points *std at a new pipe, and returns the pipe's read end.
func (c *Capture) divert(name string, std, original **os.File) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot capture %s: %w", name, err)
	}
	var restore func()
	if *original, restore, err = redirect(std, w); err != nil {
		return nil, fmt.Errorf("cannot capture %s: %w", name, err)
	}
	c.undo = append(c.undo, restore)
	c.streams = append(c.streams, &stream{name: name, input: w, reached: make(chan struct{}, 1)})
	return r, nil
}

func (c *Capture) read(s *stream, r io.Reader) {
	defer close(s.reached)
	buffer, held := make([]byte, batchBytes), 0
	for {
		n, err := r.Read(buffer[held:])
		if err != nil {
			return
		}
		data := buffer[:held+n]
		if before, after, found := bytes.Cut(data, c.marker); found {
			c.add(s, before)
			s.reached <- struct{}{}
			data = after
		}
		end := len(data)
		if i := bytes.LastIndexByte(data, c.marker[0]); i >= 0 && bytes.HasPrefix(c.marker, data[i:]) {
			end = i
		}
		c.add(s, data[:end])
		held = copy(buffer, data[end:])
	}
}

func (c *Capture) add(s *stream, text []byte) {
	if len(text) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s.pending = append(s.pending, text...)
	if len(s.pending) >= batchBytes {
		c.emitPending(wholeCharacters)
	} else if c.timer == nil {
		c.timer = time.AfterFunc(batchDelay, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.emitPending(wholeCharacters)
		})
	}
}

// emitPending emits the part of each stream's text that ready measures. The caller holds c.mu.
func (c *Capture) emitPending(ready func([]byte) int) {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	for _, s := range c.streams {
		if n := ready(s.pending); n > 0 {
			c.emit(s.name, string(s.pending[:n]))
			s.pending = append(s.pending[:0], s.pending[n:]...)
		}
	}
}

// wholeCharacters returns the length of text without an unfinished last character.
func wholeCharacters(text []byte) int {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

// Flush emits every whole character written before the call.
func (c *Capture) Flush() { c.flush(wholeCharacters) }

// Drain emits every byte written before the call. It is for the end of a cell,
// when an unfinished character will stay unfinished.
func (c *Capture) Drain() { c.flush(func(text []byte) int { return len(text) }) }

func (c *Capture) flush(ready func([]byte) int) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	var marked []*stream
	for _, s := range c.streams {
		if _, err := s.input.Write(c.marker); err == nil {
			marked = append(marked, s)
		}
	}
	for _, s := range marked {
		<-s.reached
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.emitPending(ready)
}

// Close gives the streams back and emits what is left.
func (c *Capture) Close() {
	for _, undo := range c.undo {
		undo()
	}
	c.Drain()
	for _, s := range c.streams {
		_ = s.input.Close()
	}
}
