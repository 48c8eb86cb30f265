package magic

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/interp/internal/modules"
	"github.com/kiln-nb/kiln/tensor"
)

func chooseDevice(_ *run, name string) error {
	if name != "" {
		return devices.Use(unquote(name))
	}
	var w columns
	for _, s := range device.Report() {
		switch {
		case s.Err != nil:
			w.row("  "+s.Name, "not available: "+firstLine(s.Err.Error()))
		case s.Default:
			w.row("* "+s.Name, s.Detail)
		default:
			w.row("  "+s.Name, s.Detail)
		}
	}
	return w.print()
}

func stopOnNaN(_ *run, setting string) error {
	switch s := strings.ToLower(setting); s {
	case "on", "off":
		finite.Set(s == "on")
	case "":
		fmt.Println(map[bool]string{true: "on", false: "off"}[finite.On()])
	default:
		return usageError(fmt.Sprintf("%q is neither on nor off", setting))
	}
	return nil
}

func profile(r *run, setting string) error {
	switch strings.ToLower(setting) {
	case "on":
		r.noPanel = false
	case "off":
		r.noPanel = true
	case "":
		fmt.Println(map[bool]string{false: "on", true: "off"}[r.noPanel])
		fmt.Print(r.host.HotCode())
	default:
		return usageError(fmt.Sprintf("%q is neither on nor off", setting))
	}
	return nil
}

func reset(r *run, args string) error {
	if args != "" && args != "-f" { // IPython needs -f not to ask
		return usageError("it forgets every name, and cannot choose")
	}
	r.host.Reset()
	return nil
}

func get(r *run, args string) error {
	if args == "" || args[0] == '-' {
		return usageError("name a module, such as gonum.org/v1/gonum, or a folder, such as ./mylib")
	}
	target, err := expandPath(args)
	if err != nil {
		return err
	}
	return modules.Get(r.ctx, target)
}

func who(r *run, _ string) error {
	names := r.host.Names()
	if len(names) == 0 {
		fmt.Println("Nothing is declared.")
	}
	var w columns
	for _, n := range names {
		kind, t, detail := "var", n.Type(), ""
		switch obj := n.Object.(type) {
		case *types.Const:
			kind, detail = "const", obj.Val().String()
		case *types.Func:
			kind = "func"
		case *types.TypeName:
			kind, t = "type", t.Underlying()
		default:
			detail = describe(n.Value)
		}
		w.row(kind, n.Name(), shorten(types.TypeString(t, packageName)), detail)
	}
	return w.print()
}

func packageName(p *types.Package) string {
	if p.Path() == "main" {
		return ""
	}
	return p.Name()
}

// describe says what is cheap to know of a value. It calls none of the user's code, and computes nothing.
func describe(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		if v.IsNil() {
			return "nil"
		}
		if t, ok := v.Interface().(*tensor.Tensor); ok && !v.Elem().IsZero() {
			return fmt.Sprintf("%v %v on %s", t.Shape(), t.DType(), t.Device())
		}
	case kind == reflect.Slice || kind == reflect.Map:
		return fmt.Sprint("len ", v.Len())
	case kind == reflect.String:
		return shorten(fmt.Sprintf("%.*q", widest, v.String()))
	case kind <= reflect.Complex128:
		return fmt.Sprint(v.Convert(plain[kind]))
	}
	return ""
}

// plain has the predeclared type of each kind of number, which has no String method.
var plain = func() map[reflect.Kind]reflect.Type {
	all := map[reflect.Kind]reflect.Type{}
	for _, v := range []any{false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0), float32(0), 0.0, complex64(0), 0i} {
		all[reflect.TypeOf(v).Kind()] = reflect.TypeOf(v)
	}
	return all
}()

const widest = 60

func shorten(s string) string {
	if runes := []rune(s); len(runes) > widest {
		return string(runes[:widest-1]) + "…"
	}
	return s
}
