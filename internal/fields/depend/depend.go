// Package depend decides whether the turns of a loop are independent, atomics aside.
//
// It writes each index as a polynomial in counters and in values that it does not take apart, and
// supposes that two different turns reach one place. For a[i*n+j] in a grid of m by n that is
//
//	n*(i - i') + (j - j') = 0,  0 <= j, j' < n,  (i, j) != (i', j')
//
// Since j - j' is smaller than n both parts are zero, and so the turns are the same after all.
// Go's integers wrap and polynomials do not, so the proof also needs m*n to be small. What a
// proof needs of values that only a launch has becomes the verdict's Condition.
package depend

import (
	"cmp"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Verdict says whether a loop's turns may run in any order, and side by side.
type Verdict struct {
	// Obstacle is not nil if the loop must run in order.
	Obstacle *routine.Warning
	// Condition, if not nil, writes a Bool that says whether this launch's turns are independent.
	// c must have copied everything before the loop. It is integer arithmetic without loads.
	Condition func(c *ir.Copier) *ir.Value
	// Otherwise is the warning for a launch whose Condition is false.
	Otherwise *routine.Warning

	races map[*ir.Value]storage.Race
}

// Race says what another turn may be doing at the same time as a Write, Update or Append
// of the loop, in a launch whose Condition holds.
func (v *Verdict) Race(action *ir.Value) storage.Race {
	if race, ok := v.races[action]; ok {
		return race
	}
	return storage.Race{Value: true, Word: true}
}

// Examine judges a Range of r, which is not inside a loop that has been made parallel.
func Examine(r *routine.Routine, loop *ir.Value) *Verdict {
	action := r.Action(loop)
	warning := func(message string) *routine.Warning { return &routine.Warning{Pos: action.Pos, Message: message} }
	if action.Loop.InOrder {
		return &Verdict{Obstacle: warning(leaves)}
	}
	e := findEffects(r, loop)
	if e.obstacle != "" {
		return &Verdict{Obstacle: warning(e.obstacle)}
	}
	j := &judge{survey: newSurvey(r, loop, e), condition: always}
	if j.examine(action); j.obstacle != "" {
		return &Verdict{Obstacle: warning(j.obstacle)}
	}
	v := &Verdict{races: map[*ir.Value]storage.Race{}}
	loop.Body.Walk(func(w *ir.Value) {
		if at := j.accesses[w]; at != nil {
			v.races[w] = at.race
		} else if a := r.Action(w); a != nil && e.private[a.Root] {
			v.races[w] = storage.Race{}
		}
	})
	if j.condition != always {
		v.Otherwise = warning(cmp.Or(j.doubt, overflowing))
		v.Condition = func(c *ir.Copier) *ir.Value {
			w := claimWriter{c, j.symbols, map[*node]*ir.Value{}}
			return c.Op(ir.Or, atMostOneTurn(c, loop), w.claim(j.condition))
		}
	}
	return v
}

func (j *judge) examine(loop *routine.Action) {
	j.budget, j.steps = stepsForLoop+stepsForLength*len(j.ordered), stepsForPair
	for _, axis := range j.axes {
		j.lengths = append(j.lengths, j.form(axis.args[1]).poly)
	}
	shared := filter(j.ordered, func(a *access) bool { return j.written[a.Root] && (loop.Loop.Vouched || !j.isAppended(a)) })
	roots := groups(shared, func(a *access) *routine.Root { return a.Root })
	for _, accesses := range roots {
		if !loop.Loop.Vouched {
			j.stores(accesses)
			continue
		}
		for _, a := range having(accesses, routine.Write) {
			a.race.Value = true
		}
	}
	sparse := filter(j.ordered, func(a *access) bool { return a.Root.IsSparse() })
	for _, accesses := range groups(sparse, func(a *access) int { return a.Root.Tree }) {
		j.activity(accesses, loop)
	}
	// Atomics come last, so that they may lean on what the loop must claim in any case.
	for _, accesses := range roots {
		j.updates(accesses, loop.Loop.Vouched)
	}
	j.words(j.ordered)
	for _, a := range having(j.ordered, routine.Append) {
		a.race.Value = true
	}
}

func atMostOneTurn(c *ir.Copier, loop *ir.Value) *ir.Value {
	none, one := c.Word(ir.Scalar(ir.Bool), 0), c.True()
	for _, length := range c.Args(loop) {
		none, one = c.Op(ir.Or, none, c.With(ir.Le, length, 0)), c.Op(ir.And, one, c.With(ir.Le, length, 1))
	}
	return c.Op(ir.Or, none, one)
}
