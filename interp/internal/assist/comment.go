package assist

import (
	"go/ast"
	"go/doc/comment"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/source"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// comment returns obj's doc comment, or why there is none to be had, or "".
func (a *Assistant) comment(obj types.Object, draft *source.Cell) string {
	if name, ok := obj.(*types.PkgName); ok {
		return libraryComment(name.Imported().Path(), "")
	}
	if obj.Pkg() == nil {
		return libraryComment("builtin", keyOf(obj))
	}
	if !check.FromCell(obj) {
		return libraryComment(obj.Pkg().Path(), keyOf(obj))
	}
	for _, c := range append(slices.Clip(a.commented), draft) {
		if offset := c.Offset(obj.Pos()); offset >= 0 && offset <= len(c.Text) {
			return layOut(commentAt(c.Text, offset))
		}
	}
	return ""
}

// keyOf returns the key under which comments.Read files obj.
func keyOf(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Func:
		if receiver := typewalk.Receiver(obj); receiver != nil {
			return receiver.Obj().Name() + "." + obj.Name()
		}
	case *types.Var:
		if !obj.IsField() {
			break
		}
		for _, name := range obj.Pkg().Scope().Names() {
			owner, ok := obj.Pkg().Scope().Lookup(name).(*types.TypeName)
			if ok && slices.Contains(fieldsOf(owner), obj.Origin()) {
				return name + "." + obj.Name()
			}
		}
		return "." + obj.Name() // of a struct with no name
	}
	return obj.Name()
}

func fieldsOf(t *types.TypeName) []*types.Var {
	if st, ok := t.Type().Underlying().(*types.Struct); ok && !t.IsAlias() {
		return slices.Collect(st.Fields())
	}
	return nil
}

// leadsLine matches what may stand before a name that the comments around its line describe.
// A parameter, or a field of a struct on one line, has more.
var leadsLine = regexp.MustCompile(`^\s*(func\s*(\([^()]*\)\s*)?|(var|const|type)\s+)?([\pL\pN_]+\s*,\s*)*$`)

// commentAt returns the comment right above the name that text declares at offset, or else after it on its line.
func commentAt(text string, offset int) string {
	lineStart := strings.LastIndexByte(text[:offset], '\n') + 1
	if !leadsLine.MatchString(text[lineStart:offset]) {
		return ""
	}
	var above, after ast.CommentGroup
	for _, l := range slices.Backward(scan(text[:lineStart]).lexemes) {
		if l.tok != token.COMMENT {
			break
		}
		start := strings.LastIndexByte(text[:l.offset], '\n') + 1
		written := strings.TrimRight(text[l.offset:lineStart], " \t\r\n")
		if strings.TrimSpace(text[start:l.offset]) != "" || strings.Count(text[l.offset+len(written):lineStart], "\n") != 1 {
			break
		}
		above.List, lineStart = append(above.List, &ast.Comment{Text: written}), start
	}
	if slices.Reverse(above.List); above.List != nil {
		return above.Text()
	}
	line, _, _ := strings.Cut(text[offset:], "\n")
	if p := scan(line); p.inComment && line[p.last().offset+1] == '/' && len(p.open) == 0 {
		after.List = []*ast.Comment{{Text: line[p.last().offset:]}}
	}
	return after.Text()
}

// layOut wraps a comment for a tooltip, and drops the brackets of its links.
func layOut(text string) string {
	parser := comment.Parser{LookupSym: func(_, _ string) bool { return true }}
	printer := comment.Printer{TextWidth: 80, TextCodePrefix: "    "}
	return strings.TrimRight(string(printer.Text(parser.Parse(text))), "\n")
}
