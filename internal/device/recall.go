package device

import (
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Recaller is a Backend that spares a session the planning and the passes of earlier ones.
// It recalls only what the same build of Kiln gave it, and may forget anything.
type Recaller interface {
	// Remember is given what the passes made of the kernel with that digest, before that is compiled.
	Remember(digest ir.Digest, k *ir.Kernel)
	// Recall returns nil, or what Compile and Source would.
	Recall(digest ir.Digest) (e Executable, source, language string)
	// Note keeps data for Noted, which returns nil if it has none.
	Note(key string, data []byte)
	Noted(key string) []byte
}

// Recaller returns nil unless the back end is one.
func (d *Device) Recaller() Recaller {
	r, _ := d.backend.(Recaller)
	return r
}

// Digest is that of p's kernel before the passes.
func (p *Program) Digest() ir.Digest { return p.digest }

// Recall returns a program that is Ready, given its name and Digest, or nil. The device must have a Recaller.
func (d *Device) Recall(name string, digest ir.Digest) *Program {
	d.programs.Lock()
	p := d.programs.byDigest[digest]
	d.programs.Unlock()
	if p == nil {
		e, source, language := d.Recaller().Recall(digest)
		if e == nil {
			return nil
		}
		p, _ = d.programs.find(digest, func() *Program {
			return &Program{Program: events.Program{Name: name, Device: d.Name, Source: source, Language: language}, device: d, executable: e}
		})
	}
	if p.Ready() != nil {
		return nil
	}
	return p
}
