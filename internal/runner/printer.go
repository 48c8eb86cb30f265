package runner

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/capture"
)

// A live display is printed once, when its cell ends. To keep the notebook's
// order, text that follows it waits too, but only this long and this much:
// a long cell's progress must be seen as it happens.
const (
	holdTime  = time.Second
	holdBytes = 1 << 20
)

// A printer writes a notebook's text to the terminal.
type printer struct {
	failed func(error) // called when nobody is reading any more
	quiet  bool        // on every rank but the first

	mu       sync.Mutex
	files    map[string]*os.File // by stream name
	midLine  map[string]bool
	waiting  []*piece
	live     map[string]*piece // those that are waiting, by display id
	hold     *time.Timer       // runs while text waits
	heldSize int
}

type piece struct {
	stream, text string
	display      bool // it takes whole lines
	live         bool
}

func (p *printer) attach(stdout, stderr *os.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files = map[string]*os.File{capture.Stdout: stdout, capture.Stderr: stderr}
	p.midLine, p.live = map[string]bool{}, map[string]*piece{}
}

func (p *printer) stream(name, text string) { p.add(&piece{stream: name, text: text}) }

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func (p *printer) traceback(lines []string) {
	text := strings.Join(lines, "\n")
	if info, err := p.files[capture.Stderr].Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		text = colour.ReplaceAllString(text, "")
	}
	p.add(&piece{stream: capture.Stderr, text: text, display: true})
}

func (p *printer) show(id, text string) {
	if id == "" {
		p.add(&piece{stream: capture.Stdout, text: text, display: true})
	} else {
		p.update(id, text)
	}
}

func (p *printer) update(id, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live[id] == nil {
		if len(p.waiting) == 0 {
			p.hold = time.AfterFunc(holdTime, func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.release(false)
			})
		}
		p.live[id] = &piece{stream: capture.Stdout, display: true, live: true}
		p.waiting = append(p.waiting, p.live[id])
	}
	p.live[id].text = text
}

func (p *printer) add(next *piece) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hold == nil {
		p.print(next)
		return
	}
	p.waiting = append(p.waiting, next)
	if p.heldSize += len(next.text); p.heldSize > holdBytes {
		p.release(false)
	}
}

// endCell prints all that is waiting, and finishes the line.
func (p *printer) endCell() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(true)
	clear(p.live)
	for stream := range p.files {
		p.endLine(stream)
	}
}

func (p *printer) release(liveToo bool) {
	if p.hold != nil {
		p.hold.Stop()
	}
	waiting := p.waiting
	p.waiting, p.hold, p.heldSize = nil, nil, 0
	for _, next := range waiting {
		if next.live && !liveToo {
			p.waiting = append(p.waiting, next)
		} else {
			p.print(next)
		}
	}
}

func (p *printer) print(next *piece) {
	if next.text == "" || p.quiet {
		return
	}
	if next.display {
		p.endLine(next.stream)
		defer p.endLine(next.stream)
	}
	p.write(next.stream, next.text)
}

func (p *printer) endLine(stream string) {
	if p.midLine[stream] {
		p.write(stream, "\n")
	}
}

func (p *printer) write(stream, text string) {
	if _, err := p.files[stream].WriteString(text); err != nil {
		p.failed(fmt.Errorf("cannot print: %w", err))
	}
	p.midLine[stream] = !strings.HasSuffix(text, "\n")
}
