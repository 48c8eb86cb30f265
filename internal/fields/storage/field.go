package storage

import (
	"errors"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/fields/storage/element"
	"github.com/kiln-nb/kiln/internal/fields/storage/quant"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Field is a field of any element type, or a pack of quantised ones.
// Its methods panic with an error when they are misused, unless they return one.
type Field struct {
	Element *element.Type // nil for a pack

	format   quant.Format
	pack     *Field   // the one that it is in
	packed   []*Field // what a pack holds
	wordBits int
	shift    int // where its bits start; for a pack, where they end

	// Set when it is placed.
	tree   *tree
	level  *level
	member *member
	number int // counts the members of the tree from 1

	layout atomic.Pointer[Layout]
	grad   atomic.Pointer[Field]
}

// Declare returns a field that has no place yet.
func Declare(t reflect.Type) *Field {
	e, err := element.Of(t)
	must(err)
	return &Field{Element: e}
}

// New returns a dense field of zeros in a tree of its own.
func New(t reflect.Type, shape ...int) *Field {
	f := Declare(t)
	Root().Child(Dense, 0, shape).Place([]*Field{f})
	f.mustLayout()
	return f
}

// Quantised is Declare for a quantised field.
func Quantised(format quant.Format) *Field {
	f := Declare(reflect.TypeFor[float32]())
	if format.Kind() == ir.Int32 {
		f = Declare(reflect.TypeFor[int32]())
	}
	f.format = format
	return f
}

// Format returns nil unless f is quantised.
func (f *Field) Format() quant.Format { return f.format }

// Layout fixes the arrangement of f's tree, and gives it memory if it has none.
func (f *Field) Layout() (*Layout, error) {
	if f == nil {
		return nil, ErrZero
	}
	if l := f.layout.Load(); l != nil {
		return l, nil
	}
	placing.Lock()
	defer placing.Unlock()
	if err := f.checkPlaced(); err != nil {
		return nil, err
	}
	if f.packed != nil {
		return nil, errors.New("a Bitpack has no cells of its own; use one of its fields")
	}
	if err := f.tree.fix(); err != nil {
		return nil, err
	}
	f.layout.CompareAndSwap(nil, newLayout(f))
	return f.layout.Load(), nil
}

// ErrZero is the error of a field that nothing made.
var ErrZero = errors.New("the field is nil or a zero Field; make one with field.New or field.Declare")

func (f *Field) checkPlaced() error {
	switch {
	case f.tree != nil:
		return nil
	case f.format != nil || f.packed != nil:
		return errors.New("the field is used before it is placed; place it first, as in field.Root().Dense(n).Place(field.Bitpack(32, f))")
	}
	return errors.New("the field is used before it is placed; place it first, as in field.Root().Dense(n).Place(f), or make it with field.New")
}

func (t *tree) fix() (err error) {
	if t.memory != nil {
		return nil
	}
	var pools []int
	t.root.prune()
	t.root.arrange(&pools)
	var text strings.Builder
	t.root.describe(&text)
	t.text = text.String()
	if t.root.holdsSparse {
		t.memory, err = newSparse(t.root, pools)
	} else {
		t.memory, err = newDense(t.root.cellSize)
	}
	if err == nil {
		t.memory.isTree = true
	}
	return err
}

func (f *Field) mustLayout() *Layout {
	l, err := f.Layout()
	must(err)
	return l
}

// Memory returns that of f's tree.
func (f *Field) Memory() *Memory {
	f.mustLayout()
	return f.tree.memory
}

// Shape returns f's shape, which must not be changed. Unlike Layout, it leaves the tree open.
func (f *Field) Shape() ([]int, error) {
	if l := f.layout.Load(); l != nil {
		return l.Shape, nil
	}
	placing.Lock()
	defer placing.Unlock()
	if err := f.checkPlaced(); err != nil {
		return nil, err
	}
	return f.level.extent, nil
}

// Bytes returns how much storage f has in use: its cells that have memory, and the tables above them.
// The fields of a pack divide its words in proportion to their bits.
func (f *Field) Bytes() int {
	if _, err := f.Shape(); err != nil {
		return 0
	}
	own := f
	if f.packed != nil {
		own = f.packed[0]
	}
	l, m := own.mustLayout(), own.Memory()
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	tables, cells := m.usage(l.path, l.start)
	bytes := cells * l.member.size
	if f.pack != nil {
		return tables + bytes*(f.shift+f.format.Bits())/f.pack.shift - bytes*f.shift/f.pack.shift
	}
	return tables + bytes
}

// InUse reports whether f's tree has been fixed.
func (f *Field) InUse() bool {
	placing.Lock()
	defer placing.Unlock()
	return f.tree != nil && f.tree.memory != nil
}
