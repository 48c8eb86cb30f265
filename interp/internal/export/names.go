package export

import (
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// An entity is something that cells declare, together with its later declarations as the same thing.
type entity struct {
	types.Object // the first
	count        int
	name         string
}

type importKey struct{ name, path string }

// A namer gives each entity and import a name of its own in the one package scope.
type namer struct {
	entities []*entity
	entityOf map[types.Object]*entity
	written  map[string]bool // every identifier in the notebook, which a made-up name must not capture
	taken    map[string]bool // at package level
	imports  map[importKey]string
	used     map[importKey]bool
	cells    []*types.Package // for typeText
}

// newNamer keeps back the names that our own code uses.
func newNamer() *namer {
	return &namer{
		entityOf: map[types.Object]*entity{}, written: map[string]bool{}, taken: map[string]bool{"main": true, "init": true, "new": true, "len": true, "any": true, "recover": true},
		imports: map[importKey]string{}, used: map[importKey]bool{},
	}
}

func (n *namer) declare(obj, sameAs types.Object, count int) {
	if n.entityOf[obj] = n.entityOf[sameAs]; n.entityOf[obj] == nil {
		n.entityOf[obj] = &entity{Object: obj, count: count}
		n.entities = append(n.entities, n.entityOf[obj])
	}
}

// claim returns name if the package does not have it yet, and otherwise a fresh one.
func (n *namer) claim(name string) string {
	if n.taken[name] {
		return n.fresh(name)
	}
	n.taken[name] = true
	return name
}

// fresh returns a name like base that appears nowhere.
func (n *namer) fresh(base string) string {
	name := base
	for i := 2; n.taken[name] || n.written[name]; i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	n.taken[name] = true
	return name
}

func (n *namer) reserveImport(key importKey) {
	if n.imports[key] == "" {
		n.imports[key] = n.claim(key.name)
	}
}

func (n *namer) importName(key importKey) string {
	n.used[key] = true
	return n.imports[key]
}

// pkg returns the name by which code of our own refers to a package.
func (n *namer) pkg(name, path string) string {
	key := importKey{name, path}
	if n.imports[key] == "" {
		n.imports[key] = n.fresh(name)
	}
	return n.importName(key)
}

func (n *namer) usesKiln() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(n.imports)), func(k importKey) bool { return strings.HasPrefix(k.path, bound.Module) })
}

func (n *namer) importBlock() string {
	var standard, others []string
	for key := range n.used {
		line := strconv.Quote(key.path)
		if name := n.imports[key]; !strings.HasSuffix("/"+strings.TrimSuffix(key.path, "/v2"), "/"+name) {
			line = name + " " + line
		}
		if first, _, _ := strings.Cut(key.path, "/"); strings.Contains(first, ".") {
			others = append(others, line)
		} else {
			standard = append(standard, line)
		}
	}
	if len(n.used) == 0 {
		return ""
	}
	slices.Sort(standard)
	slices.Sort(others)
	return "import (\n" + strings.Join(standard, "\n") + "\n\n" + strings.Join(others, "\n") + "\n)\n"
}

func receiver(obj types.Object) *types.TypeName {
	if f, ok := obj.(*types.Func); ok && f.Signature().Recv() != nil {
		return typewalk.Receiver(f).Obj()
	}
	return nil
}

// typeName returns the name of T or *T, which may be an alias, or nil.
func typeName(t types.Type) *types.TypeName {
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		return named.Obj()
	}
	return nil
}

// nameEntities lets the first of each name keep it. Of methods it is the last, which is the one that interfaces find.
func (e *exporter) nameEntities() {
	for _, ent := range e.entities {
		if receiver(ent.Object) != nil {
			continue
		}
		ent.name = e.claim(ent.Name())
		if _, isType := ent.Object.(*types.TypeName); isType && ent.name != ent.Name() {
			e.warn(ent.count, "this type %s is called %s, which %%T and reflect will show", ent.Name(), ent.name)
		}
	}
	type method struct {
		of   *types.TypeName
		name string
	}
	seen := map[method]bool{}
	for _, ent := range slices.Backward(e.entities) {
		if m := (method{receiver(ent.Object), ent.Name()}); m.of != nil {
			if ent.name = m.name; seen[m] {
				ent.name = e.fresh(m.name)
			}
			seen[m] = true
		}
	}
}

// nameOf returns how the program spells obj, or "" if as the cell did.
func (n *namer) nameOf(obj types.Object) string {
	switch o := obj.(type) {
	case *types.PkgName:
		return n.importName(importKey{o.Name(), o.Imported().Path()})
	case *types.Func:
		obj = o.Origin()
	case *types.Var:
		if name := typeName(o.Type()); o.Embedded() && name != nil {
			obj = name
		}
	}
	if ent := n.entityOf[obj]; ent != nil {
		return ent.name
	}
	return ""
}

// Each cell is a package of its own. In a type's text it stands as this mark and its number.
var cellQualifier = regexp.MustCompile(`\x00(\d+)\.([\pL\pN_]+)`)

func (n *namer) typeText(t types.Type) string {
	text := types.TypeString(t, func(p *types.Package) string {
		if p.Path() != "main" {
			return n.pkg(p.Name(), p.Path())
		}
		n.cells = append(n.cells, p)
		return fmt.Sprint("\x00", len(n.cells)-1)
	})
	return cellQualifier.ReplaceAllStringFunc(text, func(match string) string {
		parts := cellQualifier.FindStringSubmatch(match)
		cell, _ := strconv.Atoi(parts[1])
		if ent := n.entityOf[n.cells[cell].Scope().Lookup(parts[2])]; ent != nil {
			return ent.name
		}
		return parts[2]
	})
}
