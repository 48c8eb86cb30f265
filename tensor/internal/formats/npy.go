package formats

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	npyMagic         = "\x93NUMPY"
	npyAlignment     = 64
	longestNPYHeader = 1 << 20
)

var npyKinds = map[string]ir.Kind{
	"b1": ir.Bool, "f2": ir.Float16, "f4": ir.Float32, "f8": ir.Float64,
	"i1": ir.Int8, "i2": ir.Int16, "i4": ir.Int32, "i8": ir.Int64,
	"u1": ir.Uint8, "u2": ir.Uint16, "u4": ir.Uint32, "u8": ir.Uint64,
}

// A descr is whatever numpy.dtype takes, so other programs may write these. A C long, "l", has no one size.
var npyLetters = map[string]string{
	"?": "b1", "e": "f2", "f": "f4", "d": "f8", "b": "i1", "h": "i2", "i": "i4", "q": "i8", "B": "u1", "H": "u2", "I": "u4", "Q": "u8",
}

func npyKind(descr string) ir.Kind {
	for _, k := range npyKinds {
		if k.String() == descr {
			return k
		}
	}
	return npyKinds[cmp.Or(npyLetters[descr], descr)]
}

// What NumPy can store and a tensor cannot, by the first letter of its type.
var npyStrangers = map[string]string{
	"O": "Python objects", "U": "strings", "S": "strings", "c": "complex numbers", "M": "dates", "m": "durations",
	"V": "raw records (which is how NumPy saves bfloat16)", "f": "extended floats",
}

// The header is a Python dict with these three keys, in any order.
var (
	npyRecords = regexp.MustCompile(`['"]descr['"]\s*:\s*[\[(]`)
	npyType    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]+)['"]`)
	npyOrder   = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// ReadNPY reads NumPy's file of one array, of at most limit bytes.
func ReadNPY(r io.Reader, limit int) (Array, error) {
	header, err := readNPYHeader(r)
	if err != nil {
		return Array{}, err
	}
	if npyRecords.MatchString(header) {
		return Array{}, errors.New("it holds a structured array; save each of its fields as an array of its own")
	}
	descr, order, shape := npyType.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return Array{}, fmt.Errorf("its header %.100q lacks a readable descr, fortran_order or shape", strings.TrimSpace(header))
	}
	a := Array{Kind: npyKind(descr[2])}
	if a.Kind == ir.Void {
		what := cmp.Or(npyStrangers[descr[2][:1]], "an unknown type")
		return Array{}, fmt.Errorf("it holds %s (dtype %.20q), and a tensor holds only bools, integers and floats of up to 64 bits", what, descr[1]+descr[2])
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		length, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil || length < 0 {
			return Array{}, fmt.Errorf("its shape has %.30q for a length", field)
		}
		a.Shape = append(a.Shape, length)
	}
	if err := a.readElements(r, limit); err != nil {
		return Array{}, err
	}
	if descr[1] == ">" {
		swapBytes(a.Elements, a.Kind)
	}
	if order[1] == "True" {
		a.Elements = rowMajor(a)
	}
	return a, nil
}

func readNPYHeader(r io.Reader) (string, error) {
	var start [len(npyMagic) + 2]byte
	n, err := io.ReadFull(r, start[:])
	if head := start[:min(n, len(npyMagic))]; !strings.HasPrefix(npyMagic, string(head)) {
		return "", fmt.Errorf("it starts with %q, so it is not a .npy file", start[:n])
	}
	var length [4]byte
	switch major, minor := start[len(npyMagic)], start[len(npyMagic)+1]; {
	case err != nil:
	case major < 1 || major > 3 || minor != 0:
		return "", fmt.Errorf("it has version %d.%d of the .npy format, and only 1.0, 2.0 and 3.0 are known", major, minor)
	case major == 1:
		_, err = io.ReadFull(r, length[:2])
	default:
		_, err = io.ReadFull(r, length[:])
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > longestNPYHeader {
		return "", fmt.Errorf("it claims a header of %d bytes, and the limit is %d", size, longestNPYHeader)
	}
	header := make([]byte, size)
	if err == nil {
		_, err = io.ReadFull(r, header)
	}
	if err != nil {
		return "", fmt.Errorf("it is cut off inside its header: %w", err)
	}
	return string(header), nil
}

// rowMajor returns the elements of an array that is in Fortran's order, where the first index moves fastest.
func rowMajor(a Array) []byte {
	if len(a.Shape) < 2 {
		return a.Elements
	}
	size := a.Kind.Size()
	strides, index := make([]int, len(a.Shape)), make([]int, len(a.Shape))
	for axis, step := 0, size; axis < len(a.Shape); axis++ {
		strides[axis], step = step, step*a.Shape[axis]
	}
	out, from := make([]byte, len(a.Elements)), 0
	for element := range slices.Chunk(out, size) {
		copy(element, a.Elements[from:])
		for axis := len(index) - 1; axis >= 0; axis-- {
			from += strides[axis]
			if index[axis]++; index[axis] < a.Shape[axis] {
				break
			}
			from, index[axis] = from-a.Shape[axis]*strides[axis], 0
		}
	}
	return out
}

// WriteNPY writes version 1.0 of the format, whose header has room for any shape.
func WriteNPY(w io.Writer, s Source) error {
	code, ok := codeOf(npyKinds, s.Kind())
	if !ok {
		return fmt.Errorf("NumPy has no %v; Cast to Float32, which loses nothing, or use .safetensors", s.Kind())
	}
	order := "<"
	if s.Kind().Size() == 1 {
		order = "|"
	}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Shape()), "[]"), " ", ", ")
	if len(s.Shape()) == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, code, shape)
	start := []byte(npyMagic + "\x01\x00")
	header += padding(len(start)+2+len(header)+1, npyAlignment) + "\n"
	start = binary.LittleEndian.AppendUint16(start, uint16(len(header)))
	if _, err := w.Write(append(start, header...)); err != nil {
		return err
	}
	_, err := s.WriteTo(w)
	return err
}

// padding returns the spaces that bring a length up to a multiple of alignment.
func padding(length, alignment int) string {
	return strings.Repeat(" ", (alignment-length%alignment)%alignment)
}
