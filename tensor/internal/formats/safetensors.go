package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	metadataKey              = "__metadata__"
	longestSafetensorsHeader = 100_000_000 // as in the format's own library
)

var safetensorsKinds = map[string]ir.Kind{
	"BOOL": ir.Bool, "F16": ir.Float16, "BF16": ir.BFloat16, "F32": ir.Float32, "F64": ir.Float64,
	"I8": ir.Int8, "I16": ir.Int16, "I32": ir.Int32, "I64": ir.Int64,
	"U8": ir.Uint8, "U16": ir.Uint16, "U32": ir.Uint32, "U64": ir.Uint64,
}

// An entry describes one tensor in the header. Its offsets count from the header's end.
type entry struct {
	name    string
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets []int  `json:"data_offsets"`
}

// ReadSafetensors reads tensors of at most limit bytes in all, and returns the file's metadata.
// The file is the length of a header, that header in JSON, and the elements, which the header must cover exactly.
func ReadSafetensors(file *io.SectionReader, limit int, receive Receiver) (metadata map[string]string, err error) {
	header, err := readSafetensorsHeader(file)
	if err != nil {
		return nil, err
	}
	entries, metadata, err := parseEntries(header)
	if err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	start := 8 + len(header)
	if err := checkEntries(entries, int(file.Size())-start, limit); err != nil {
		return nil, err
	}
	for _, e := range entries {
		a := Array{Kind: safetensorsKinds[e.DType], Shape: e.Shape}
		err := a.readElements(io.NewSectionReader(file, int64(start+e.Offsets[0]), int64(e.Offsets[1]-e.Offsets[0])), limit)
		if err == nil {
			err = receive(e.name, a)
		}
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", e.name, err)
		}
	}
	return metadata, nil
}

func readSafetensorsHeader(file *io.SectionReader) ([]byte, error) {
	var start [9]byte
	if _, err := file.ReadAt(start[:], 0); err != nil {
		return nil, fmt.Errorf("it is cut off inside its header: %w", err)
	}
	switch length := binary.LittleEndian.Uint64(start[:]); {
	case string(start[:8]) == "version ":
		return nil, errors.New("it is a Git LFS pointer, not the file itself; run git lfs pull")
	case !strings.ContainsRune("{ \t\r\n", rune(start[8])): // the format's own library takes any JSON
		return nil, fmt.Errorf("it starts with %q, so it is not a .safetensors file", start)
	case length > longestSafetensorsHeader:
		return nil, fmt.Errorf("it claims a header of %d bytes, and the limit is %d", length, longestSafetensorsHeader)
	case int64(length) > file.Size()-8:
		return nil, fmt.Errorf("it is cut off inside its header of %d bytes", length)
	default:
		return readRest(io.NewSectionReader(file, 8, int64(length)), int(length))
	}
}

// parseEntries takes the header key by key, as decoding into a map would hide a repeated name.
func parseEntries(header []byte) (entries []entry, metadata map[string]string, err error) {
	if !utf8.Valid(header) { // which the decoder would mend, and so change a name
		return nil, nil, errors.New("it is not UTF-8")
	}
	if err := json.Unmarshal(header, &struct{}{}); err != nil {
		return nil, nil, err
	}
	decoder, seen := json.NewDecoder(bytes.NewReader(header)), map[string]bool{}
	if start, _ := decoder.Token(); start == nil { // the syntax has been checked
		return nil, nil, errors.New("it is null")
	}
	for decoder.More() {
		key, _ := decoder.Token()
		e := entry{name: key.(string)}
		if seen[e.name] {
			return nil, nil, fmt.Errorf("it names %q twice", e.name)
		}
		seen[e.name] = true
		if e.name == metadataKey {
			err = decoder.Decode(&metadata)
		} else if err = decoder.Decode(&e); err == nil && (e.Shape == nil || len(e.Offsets) != 2) {
			err = errors.New("it needs a shape and two data_offsets")
		} else {
			entries = append(entries, e)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%q: %w", e.name, err)
		}
	}
	return entries, metadata, nil
}

// checkEntries sorts the entries by place, and sees that they tile size bytes.
func checkEntries(entries []entry, size, limit int) error {
	slices.SortFunc(entries, func(a, b entry) int { return slices.Compare(a.Offsets, b.Offsets) })
	end := 0
	for i, e := range entries {
		k, ok := safetensorsKinds[e.DType]
		if !ok {
			return fmt.Errorf("tensor %q has dtype %.20q, which Kiln lacks", e.name, e.DType)
		}
		n, err := byteCount(k, e.Shape, math.MaxInt)
		switch from, to := e.Offsets[0], e.Offsets[1]; {
		case err != nil:
			return fmt.Errorf("tensor %q: %w", e.name, err)
		case from < 0 || to < from || to-from != n:
			return fmt.Errorf("tensor %q is %v of shape %v, which takes %d bytes, but its offsets are %v", e.name, k, e.Shape, n, e.Offsets)
		case from < end:
			return fmt.Errorf("tensors %q and %q overlap", entries[i-1].name, e.name)
		case from > end:
			return fmt.Errorf("the %d bytes before tensor %q belong to no tensor", from-end, e.name)
		}
		end += n
	}
	if err := checkLength(size, end); err != nil {
		return err
	}
	if end > limit {
		return fmt.Errorf("its %d bytes of tensors cannot fit in memory", end)
	}
	return nil
}

// WriteSafetensors puts the widest dtypes first, so that every tensor is aligned for readers that map the file.
func WriteSafetensors(w io.Writer, sources map[string]Source, metadata map[string]string) error {
	if _, ok := sources[metadataKey]; ok {
		return fmt.Errorf("the format keeps the name %q for itself", metadataKey)
	}
	names := slices.SortedFunc(maps.Keys(sources), func(a, b string) int {
		return cmp.Or(sources[b].Kind().Size()-sources[a].Kind().Size(), cmp.Compare(a, b))
	})
	fields, end := map[string]any{}, 0
	if len(metadata) > 0 {
		fields[metadataKey] = metadata
	}
	for _, name := range names {
		s := sources[name]
		code, _ := codeOf(safetensorsKinds, s.Kind()) // it has them all
		n, err := byteCount(s.Kind(), s.Shape(), math.MaxInt)
		if err != nil {
			return err
		}
		fields[name] = entry{DType: code, Shape: append([]int{}, s.Shape()...), Offsets: []int{end, end + n}}
		end += n
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	header = append(header, padding(len(header), 8)...)
	if len(header) > longestSafetensorsHeader {
		return fmt.Errorf("its names and metadata take %d bytes, and the format's limit is %d", len(header), longestSafetensorsHeader)
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := sources[name].WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}
