package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kiln-nb/kiln/internal/ir"
)

// WriteMatrix writes row-major values in rows of the given width, without a header.
func WriteMatrix(w io.Writer, separator byte, values Column, width int) error {
	if len(values.Bits) == 0 {
		return errors.New("a table cannot hold the shape of an empty tensor; use .npy")
	}
	if values.Kind == ir.Bool {
		values.Kind = ir.Int64 // numpy.loadtxt reads only numbers
	}
	return writeRows(bufio.NewWriter(w), separator, len(values.Bits)/width, width, func(b []byte, i, j int) []byte {
		return AppendValue(b, values.Kind, values.Bits[i*width+j])
	})
}

// Write writes numeric columns of one length under their names.
func Write(w io.Writer, separator byte, columns []Column) error {
	if len(columns) == 0 {
		return errors.New("a table needs at least one column")
	}
	first, names := columns[0], make([]string, len(columns))
	for i, c := range columns {
		if len(c.Bits) != len(first.Bits) {
			return fmt.Errorf("column %s has %d rows, and %s has %d", quote(c.Name), len(c.Bits), quote(first.Name), len(first.Bits))
		}
		if c.Name == "" || strings.TrimSpace("'"+c.Name) != "'"+c.Name || strings.ContainsAny(c.Name, "\r\x00") ||
			!utf8.ValidString(c.Name) || !norm.NFC.IsNormalString(c.Name) {
			return fmt.Errorf("the name %s would not read back; use composed UTF-8 that is not empty, does not end in a space and has no CR or NUL", quote(c.Name))
		}
		names[i] = headerField(c.Name)
	}
	buffered := bufio.NewWriter(w)
	if _, err := buffered.WriteString(strings.Join(names, string(separator)) + "\n"); err != nil {
		return err
	}
	return writeRows(buffered, separator, len(first.Bits), len(columns), func(b []byte, i, j int) []byte {
		return AppendValue(b, columns[j].Kind, columns[j].Bits[i])
	})
}

// headerField quotes any separator, where encoding/csv would quote only the file's own: a reader may split at another.
func headerField(name string) string {
	if needsGuard(name) {
		name = "'" + name
	}
	if strings.ContainsAny(name, ",;|\t\n\"") {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

func writeRows(w *bufio.Writer, separator byte, rows, width int, appendCell func(b []byte, i, j int) []byte) error {
	var line []byte
	for i := range rows {
		line = line[:0]
		for j := range width {
			line = append(appendCell(line, i, j), separator)
		}
		line[len(line)-1] = '\n'
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return w.Flush()
}

// AppendValue appends the fewest digits that read back as the same value, and of the same kind.
func AppendValue(b []byte, kind ir.Kind, bits uint64) []byte {
	switch kind {
	case ir.Bool:
		return strconv.AppendBool(b, bits != 0)
	case ir.Int64:
		return strconv.AppendInt(b, int64(bits), 10)
	case ir.Uint64:
		return strconv.AppendUint(b, bits, 10)
	}
	x, start := math.Float64frombits(bits), len(b)
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return append(b, infinity...) // strconv's + would start a formula
	case math.IsInf(x, -1):
		return append(b, "-"+infinity...)
	case math.IsNaN(x):
		return append(b, "nan"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(b, x, 'e', -1, 64)
	}
	if b = strconv.AppendFloat(b, x, 'f', -1, 64); bytes.IndexByte(b[start:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b
}
