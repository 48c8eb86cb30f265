package debug

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
)

// Limits on the text of one value.
const (
	previewBytes = 120
	previewDepth = 3
	longestText  = 2000 // of a string by itself
)

// Describe returns a value as the debugger shows it. The value must be addressable.
func Describe(name string, v reflect.Value) cell.Variable {
	described := cell.Variable{Name: name, Type: typeName(v.Type()), Value: preview(v, 0)}
	v = open(v)
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = addressable(v.Elem())
		described.Type = typeName(v.Type())
	}
	if parts := libraryParts(v); parts != nil {
		described.Count, described.Parts = len(parts), func(from, to int) []cell.Variable { return parts[from:to] }
		return described
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		if v = v.Elem(); v.Kind() != reflect.Struct && v.Kind() != reflect.Array {
			described.Count, described.Parts = 1, func(int, int) []cell.Variable { return []cell.Variable{Describe("*", v)} }
			return described
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		described.Count = v.NumField()
		described.Parts = each(func(i int) cell.Variable { return Describe(v.Type().Field(i).Name, v.Field(i)) })
	case reflect.Slice, reflect.Array:
		v = v.Slice(0, v.Len()) // the variable may be shortened before its parts are asked for
		described.Count, described.Indexed = v.Len(), true
		described.Parts = each(func(i int) cell.Variable { return Describe("["+strconv.Itoa(i)+"]", v.Index(i)) })
	case reflect.Map:
		described.Count, described.Indexed, described.Parts = v.Len(), true, entries(addressable(v))
	}
	return described
}

func each(part func(i int) cell.Variable) func(from, to int) []cell.Variable {
	return func(from, to int) (parts []cell.Variable) {
		for i := from; i < to; i++ {
			parts = append(parts, part(i))
		}
		return parts
	}
}

// entries reads a map only when asked, and lists it in the order of its keys.
func entries(m reflect.Value) func(from, to int) []cell.Variable {
	var sorted [][2]reflect.Value
	return func(from, to int) []cell.Variable {
		if sorted == nil {
			for key, value := range m.Seq2() {
				sorted = append(sorted, [2]reflect.Value{addressable(key), addressable(value)})
			}
			slices.SortFunc(sorted, func(a, b [2]reflect.Value) int { return display.CompareKeys(a[0], b[0]) })
		}
		return each(func(i int) cell.Variable { return Describe(preview(sorted[i][0], 1), sorted[i][1]) })(from, min(to, len(sorted)))
	}
}

// open lifts reflect's ban on reading an unexported field.
func open(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

func addressable(v reflect.Value) reflect.Value {
	held := reflect.New(v.Type()).Elem()
	held.Set(v)
	return held
}

func typeName(t reflect.Type) string {
	return strings.NewReplacer("main.", "", "interface {}", "any").Replace(t.String())
}

// preview returns a value in a line. It calls no method of the user's, which could change something or never return.
func preview(v reflect.Value, depth int) string {
	v = open(v)
	if text := librarySummary(v); text != "" {
		return text
	}
	switch v.Kind() {
	case reflect.String:
		return quote(v.String(), depth)
	case reflect.Struct:
		return "{" + list(v.NumField(), depth, func(i int) string { return v.Type().Field(i).Name + ": " + preview(v.Field(i), depth+1) }) + "}"
	case reflect.Array:
		return elements(v, depth)
	case reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Pointer, reflect.Interface, reflect.UnsafePointer:
		if v.IsNil() {
			return "nil"
		}
		return previewReference(v, depth)
	case reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case reflect.Float32, reflect.Float64:
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case reflect.Complex64, reflect.Complex128:
		return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	}
	if v.CanInt() {
		return strconv.FormatInt(v.Int(), 10)
	}
	return strconv.FormatUint(v.Uint(), 10)
}

func previewReference(v reflect.Value, depth int) string {
	switch v.Kind() {
	case reflect.Slice:
		return elements(v, depth)
	case reflect.Map: // a goroutine may be writing it, and then to look further would end the process
		return fmt.Sprintf("map, len %d", v.Len())
	case reflect.Chan:
		return fmt.Sprintf("chan, len %d, cap %d", v.Len(), v.Cap())
	case reflect.Func:
		return "func"
	case reflect.Interface:
		return preview(addressable(v.Elem()), depth)
	case reflect.Pointer:
		if depth < previewDepth {
			return "&" + preview(v.Elem(), depth+1)
		}
	}
	return fmt.Sprintf("%#x", v.Pointer())
}

func elements(v reflect.Value, depth int) string {
	text := "[" + list(v.Len(), depth, func(i int) string { return preview(v.Index(i), depth+1) }) + "]"
	if depth == 0 && strings.HasSuffix(text, "…]") {
		return fmt.Sprintf("len %d: %s", v.Len(), text)
	}
	return text
}

func list(count, depth int, item func(i int) string) (text string) {
	for i := range count {
		if i > 0 {
			text += ", "
		}
		if depth >= previewDepth || len(text) > previewBytes>>depth {
			return text + "…"
		}
		text += item(i)
	}
	return text
}

func quote(s string, depth int) string {
	limit := longestText
	if depth > 0 {
		limit = previewBytes >> depth
	}
	if len(s) <= limit {
		return strconv.Quote(s)
	}
	return fmt.Sprintf("%q… (%d bytes)", strings.ToValidUTF8(s[:limit], ""), len(s))
}

// plainStringers are the types whose own text says more than their fields do, and is safe to ask for.
var plainStringers = []reflect.Type{reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](), dtypeType}
