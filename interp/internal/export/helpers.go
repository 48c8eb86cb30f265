package export

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
)

// In these, ${name} is another helper, or else a package by its path.
var helperTexts = map[string]string{
	"stage": `// ${stage} says which bodies the functions that were declared again have by now.
var ${stage} int`,

	"show": `// ${show} prints a cell's last expression.
func ${show}(values ...any) {
	if len(values) > 0 {
		${fmt}.Printf("%+v"+${strings}.Repeat(", %+v", len(values)-1)+"\n", values...)
	}
}`,

	"showWithViz": `// ${show} prints a cell's last expression.
func ${show}(values ...any) {
	if len(values) == 1 {
		${` + bound.Module + `/viz}.Show(values[0])
	} else if len(values) > 1 {
		${fmt}.Printf("%+v"+${strings}.Repeat(", %+v", len(values)-1)+"\n", values...)
	}
}`,

	"showUnlessNil": `// ${showUnlessNil} leaves out a last result that is a nil error.
func ${showUnlessNil}(values ...any) {
	if last := len(values) - 1; values[last] == nil {
		values = values[:last]
	}
	${show}(values...)
}`,

	"mayFail": `// ${mayFail} runs a cell that is expected to panic.
func ${mayFail}(cell func()) {
	defer func() {
		if cause := recover(); cause != nil {
			${fmt}.Fprintln(${os}.Stderr, "panic:", cause)
		}
	}()
	cell()
}`,

	"must": `func ${must}(err error) {
	if err != nil {
		panic(err)
	}
}`,

	"shell": `func ${shell}(line string) {
	name, err := ${os/exec}.LookPath("bash")
	if err != nil {
		name = "sh"
	}
	command := ${os/exec}.Command(name, "-c", line)
	command.Stdout, command.Stderr = ${os}.Stdout, ${os}.Stderr
	${must}(command.Run())
}`,
}

// helper returns the program's name for a helper, and has it included.
func (e *exporter) helper(name string) string {
	if e.helperNames[name] == "" {
		e.helpers, e.helperNames[name] = append(e.helpers, name), e.fresh(name)
	}
	return e.helperNames[name]
}

func (e *exporter) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if helperTexts[name] != "" {
			return e.helper(name)
		}
		return e.pkg(path.Base(name), name)
	})
}

func (e *exporter) helperSource() string {
	var out strings.Builder
	for i := 0; i < len(e.helpers); i++ { // one may bring in another
		name := e.helpers[i]
		if name == "show" && e.usesKiln() {
			name = "showWithViz"
		}
		out.WriteString(e.expand(helperTexts[name]) + "\n\n")
	}
	return out.String()
}

// magicCalls returns the statements that do what a magic does. Its arguments are quoted, so they stay text.
func (e *exporter) magicCalls(s step) []string {
	name, args := s.magic.Magic, strings.TrimSpace(s.magic.Text)
	call := func(format string, args ...any) []string { return []string{fmt.Sprintf(e.expand(format), args...)} }
	variable, value, sets := strings.Cut(args, "=")
	switch {
	case name == "!":
		return call("${shell}(%q)", args)
	case name == "%device" && args != "":
		return call("${must}(${"+bound.Module+"/devices}.Use(%q))", args)
	case name == "%nan" && (strings.EqualFold(args, "on") || strings.EqualFold(args, "off")):
		return call("${"+bound.Module+"/tensor}.StopOnNaN(%v)", strings.EqualFold(args, "on"))
	case name == "%cd" && args != "" && !strings.ContainsAny(args[:1], `~-"'`):
		return call("${must}(${os}.Chdir(%q))", args)
	case name == "%env" && sets && !strings.ContainsAny(value, `"'`):
		return call("${must}(${os}.Setenv(%q, %q))", strings.TrimSpace(variable), strings.TrimSpace(value))
	case !slices.Contains([]string{"%profile", "%reset"}, name):
		e.warn(s.count, "%s is left out", name)
	}
	return nil
}
