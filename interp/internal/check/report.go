package check

import (
	"cmp"
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

const maxErrors = 10

// earlierName matches how go/types spells a name from an earlier cell.
var earlierName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bmain\.([\pL_][\pL\pN_]*)`) })

// unknownName matches the errors about a name that does not exist, but for those where go/types names another.
var unknownName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^undefined: \S+$|no field or method [^\s,]+\)$|^unknown field [^,]+$|^name \S+ not exported by package \S+$`)
})

// report puts the checker's errors in a cell's terms.
func (c *checker) report() source.Errors {
	var errs source.Errors
	places := map[origin.Pos]token.Pos{}
	for _, e := range c.errs {
		pos := c.Cell.Pos(e.Pos)
		places[pos] = e.Pos
		if strings.HasPrefix(e.Msg, "\t") && errs != nil { // it continues the one before
			last := &errs[len(errs)-1]
			last.Message += "\n\t" + source.Error{Pos: pos, Message: e.Msg[1:]}.Error()
			continue
		}
		errs = append(errs, source.Error{Pos: pos, Message: e.Msg})
	}
	slices.SortStableFunc(errs, func(a, b source.Error) int { return cmp.Compare(a.Pos, b.Pos) })
	errs = slices.Compact(errs)
	errs = errs[:min(len(errs), maxErrors)]
	for i := range errs {
		errs[i].Message = earlierName().ReplaceAllString(errs[i].Message, "$1") + c.hint(errs[i].Message, places[errs[i].Pos])
	}
	return errs
}

func (c *checker) hint(message string, pos token.Pos) string {
	if why := c.session.Library.Refusal(message); why != "" {
		return "\n\t" + why
	}
	if name, ok := strings.CutPrefix(message, "undefined: "); ok && len(lib.Paths(name)) > 1 {
		return fmt.Sprintf("\n\timport one of %q", lib.Paths(name))
	}
	if unknownName().MatchString(message) {
		if suggestion := c.suggest(pos); suggestion != "" {
			return "\n\t" + suggestion
		}
	}
	for _, match := range earlierName().FindAllStringSubmatch(message, -1) {
		if name := match[1]; c.session.changedTypes[name] || c.pkg.Scope().Lookup(name) != nil {
			return fmt.Sprintf("\n\t%s has been declared again; what was made before that keeps the earlier type", name)
		}
	}
	return ""
}
