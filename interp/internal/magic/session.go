package magic

import (
	"fmt"
	"strings"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/interp/internal/modules"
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

// toggle sets a switch to "on" or "off", or with no setting prints how it stands.
func toggle(setting string, on bool, set func(bool)) error {
	switch s := strings.ToLower(setting); {
	case s == "on" || s == "off":
		set(s == "on")
	case s != "":
		return usageError(fmt.Sprintf("%q is neither on nor off", setting))
	case on:
		fmt.Println("on")
	default:
		fmt.Println("off")
	}
	return nil
}

func stopOnNaN(_ *run, setting string) error {
	return toggle(setting, finite.On(), func(on bool) { finite.Set(on) })
}

func profile(r *run, setting string) error {
	err := toggle(setting, !r.noPanel, func(on bool) { r.noPanel = !on })
	if setting == "" {
		fmt.Print(r.host.HotCode())
	}
	return err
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
