package flat

import (
	"go/token"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// closures is a function with a step for every statement, which needs no yaegi.
type closures struct {
	entry  *rt.Block
	labels map[int]*rt.Block
}

func newClosures(statements []statement) *closures {
	c := &closures{labels: map[int]*rt.Block{}}
	var all, afterIf []*rt.Block
	newBlock := func() *rt.Block {
		all = append(all, new(rt.Block))
		return all[len(all)-1]
	}
	at := func(label int) *rt.Block {
		if c.labels[label] == nil {
			c.labels[label] = newBlock()
		}
		return c.labels[label]
	}
	c.entry = newBlock()
	b := c.entry
	for _, s := range statements {
		switch s.kind {
		case steps:
			b.Steps = append(b.Steps, s.steps...)
		case assign:
			b.Steps = append(b.Steps, rt.Step{Pos: s.pos, Do: s.assignment()})
		case ifStart:
			b.Test, b.Then, b.Next = s.test(), newBlock(), newBlock()
			b, afterIf = b.Then, append(afterIf, b.Next)
		case ifEnd:
			b.Next, afterIf = afterIf[len(afterIf)-1], afterIf[:len(afterIf)-1]
			b = b.Next
		case label:
			b.Next = at(s.label)
			b = b.Next
		case loop:
			b.Steps = append(b.Steps, rt.Step{Pos: s.pos, Do: rt.Poll})
			fallthrough
		case jump:
			b.Next = at(s.label)
			fallthrough
		case leave:
			b = new(rt.Block) // nothing leads here
		}
	}
	for _, b := range all {
		b.Then, b.Next = skipEmpty(b.Then), skipEmpty(b.Next)
	}
	return c
}

// skipEmpty returns the first block from b on that does something. Every loop has one, as it polls.
func skipEmpty(b *rt.Block) *rt.Block {
	for b != nil && b.Steps == nil && b.Test == nil {
		b = b.Next
	}
	return b
}

func (s *statement) assignment() rt.Op {
	switch {
	case s.op == token.ILLEGAL:
		return rt.Move(s.dst, s.x)
	case s.y.T == nil:
		return rt.Unary(s.dst, s.op, s.x)
	}
	return rt.Binary(s.dst, s.x, s.op, s.y)
}

func (s *statement) test() rt.Test {
	if s.op == token.ILLEGAL {
		return rt.IsTrue(s.x)
	}
	return rt.Compare(s.x, s.op, s.y)
}
