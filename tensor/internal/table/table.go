// Package table reads and writes CSV and TSV files.
//
// Reading goes in steps: the text is decoded, its separator and header are found from its first
// rows, the rest is split into columns of cells, and each column is given a type as a whole. Where
// a file can be read in two ways, the result is an error that names the line, the value and the fix.
package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	mostTextBytes = math.MaxInt32
	mostColumns   = 1 << 20
	// The most memory that reading takes for a byte of text, and for a cell besides its text.
	costOfByte, costOfCell = 4, 24
	exactIntegers          = 1 << 53
)

// A Column holds one value for each row.
type Column struct {
	Name string
	Kind ir.Kind // Bool, Int64, Uint64 or Float64
	// Bits has each value as its kind's bit pattern.
	Bits []uint64
	// Levels is not nil for text, whose values are indices into it, or -1.
	Levels []string
	// isIndex marks the unnamed row labels that pandas and R put first.
	isIndex bool
}

// Read returns the columns of a table, of which there is at least one, using about limit bytes at most.
func Read(r io.Reader, limit int) ([]Column, error) {
	text, err := decode(r, min(mostTextBytes, limit/costOfByte))
	if err != nil {
		return nil, err
	}
	g, err := split(text, limit/costOfCell)
	if err != nil {
		return nil, err
	}
	surveys := make([]survey, len(g.columns))
	if err := eachColumn(g, func(i int) (err error) {
		surveys[i], err = surveyColumn(g.columns[i])
		return err
	}); err != nil {
		return nil, err
	}
	var proven marks
	for _, s := range surveys {
		proven |= s.provenMark()
	}
	columns := make([]Column, len(g.columns))
	return columns, eachColumn(g, func(i int) (err error) {
		c := g.columns[i]
		columns[i], err = surveys[i].convert(c, proven, g.separator)
		columns[i].Name, columns[i].isIndex = c.name, c.isIndex
		return err
	})
}

// eachColumn works on several columns at once, and returns the error of the leftmost.
func eachColumn(g *grid, work func(i int) error) error {
	errs := make([]error, len(g.columns))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			for i := first; i < len(errs); i += workers {
				if errs[i] = work(i); errs[i] != nil {
					return errs[i]
				}
			}
			return nil
		})
	}
	if group.Wait() == nil {
		return nil
	}
	return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
}

// decode returns UTF-8 whose lines end in LF.
func decode(r io.Reader, limit int) ([]byte, error) {
	r = transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))
	text, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(text) > limit {
		return nil, fmt.Errorf("it has more than the %d MB of text that a table may have here; split it", limit>>20)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		// Python's csv module doubles the CR on Windows, unless it is told not to.
		for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
			text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
		}
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, fmt.Errorf("line %d is not UTF-8; save the file as CSV UTF-8", 1+bytes.Count(text, []byte("\n")))
	} else if err != nil {
		return nil, fmt.Errorf("it is cut off or damaged: %w", err)
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return nil, fmt.Errorf("line %d has a NUL byte, so it is not text; save the file as CSV UTF-8", 1+bytes.Count(text[:i], []byte("\n")))
	}
	return text, nil
}

// Matrix returns numeric columns side by side, without their row labels. The values are row-major.
func Matrix(columns []Column) (values Column, shape []int, err error) {
	if columns[0].isIndex {
		columns = columns[1:]
	}
	values.Kind = ir.Bool
	isSigned := slices.ContainsFunc(columns, func(c Column) bool {
		return c.Kind == ir.Int64 && slices.ContainsFunc(c.Bits, func(bits uint64) bool { return int64(bits) < 0 })
	})
	widening := []ir.Kind{ir.Bool, ir.Int64, ir.Uint64, ir.Float64}
	for _, c := range columns {
		if c.Levels != nil {
			return Column{}, nil, fmt.Errorf("column %s holds text, such as %s; use LoadTable", quote(c.Name), quote(c.Levels[0]))
		}
		values.Kind = widening[max(slices.Index(widening, values.Kind), slices.Index(widening, c.Kind))]
	}
	if values.Kind == ir.Uint64 && isSigned {
		values.Kind = ir.Float64
	}
	rows := len(columns[0].Bits)
	values.Bits = make([]uint64, rows*len(columns))
	for j, c := range columns {
		for i, bits := range c.Bits {
			if values.Kind == ir.Float64 && c.Kind != ir.Float64 {
				x := float64(int64(bits))
				if c.Kind == ir.Uint64 || math.Abs(x) >= exactIntegers {
					return Column{}, nil, fmt.Errorf("column %s has integers too long to share a dtype with the other columns; use LoadTable", quote(c.Name))
				}
				bits = math.Float64bits(x)
			}
			values.Bits[i*len(columns)+j] = bits
		}
	}
	return values, []int{rows, len(columns)}, nil
}

// Elements returns c's values as a tensor stores them.
func (c Column) Elements() []byte {
	elements := make([]byte, 0, len(c.Bits)*c.Kind.Size())
	for _, bits := range c.Bits {
		if c.Kind == ir.Bool {
			elements = append(elements, byte(bits))
		} else {
			elements = binary.LittleEndian.AppendUint64(elements, bits)
		}
	}
	return elements
}

// quote shortens a value for a message.
func quote(s string) string {
	const most = 60
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return fmt.Sprintf("%q", s)
}
