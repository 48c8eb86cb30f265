package depend

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// What the prover may spend. The total keeps the cost linear in the size of the loop.
const (
	stepsForAccess = 2000
	stepsForPair   = 4000
	stepsForLoop   = 50_000 // and stepsForLength for each access
	stepsForLength = 200
	// manyPairs is how many pairs of two families are too many to seek a better claim for each.
	manyPairs = 64
)

// A judge compares a loop's accesses with each other.
type judge struct {
	*survey
	budget int

	condition *claim
	obstacle  string
	doubt     string // the warning for a false condition
}

// A rule says what comes of two accesses that may meet.
type rule struct {
	// warning describes the obstacle that they are. If it is nil they are none, but they race.
	warning func(a, b *access) string
	race    func(a *access) *bool
	// harmless, if set, lets some sites off being an obstacle.
	harmless func(a, b []*site) bool
}

// among compares each site with itself and the others.
func (j *judge) among(r rule, sites []*site) {
	if j.settles(r, sites, sites) {
		return
	}
	a, b := halves(sites)
	j.among(r, a)
	j.among(r, b)
	j.between(r, a, b)
}

// between compares each site of a with each of b.
func (j *judge) between(r rule, a, b []*site) {
	if j.settles(r, a, b) {
		return
	}
	if !isFamily(a) || isFamily(b) && len(a) >= len(b) {
		low, high := halves(a)
		j.between(r, low, b)
		j.between(r, high, b)
		return
	}
	low, high := halves(b)
	j.between(r, a, low)
	j.between(r, a, high)
}

func isFamily(sites []*site) bool { return sites[0].family == sites[len(sites)-1].family }

// halves cuts near the middle, and between families if there are several.
func halves(sites []*site) (low, high []*site) {
	cut := len(sites) / 2
	if !isFamily(sites) {
		family := sites[cut].family
		if cut = slices.IndexFunc(sites, func(t *site) bool { return t.family == family }); cut == 0 {
			cut = slices.IndexFunc(sites, func(t *site) bool { return t.family != family })
		}
	}
	return sites[:cut], sites[cut:]
}

// settles deals with all pairs of a and b at once if it can, as it always can with a single pair.
func (j *judge) settles(r rule, a, b []*site) bool {
	if len(a) == 0 || len(b) == 0 || j.obstacle != "" {
		return true
	}
	calm := func(t *site) bool { return !*r.race(t.access) }
	if r.warning == nil && !slices.ContainsFunc(a, calm) && !slices.ContainsFunc(b, calm) {
		return true
	}
	harmless, pairs := r.harmless != nil && r.harmless(a, b), len(a)*len(b)
	proof := never
	if j.budget > 0 && !harmless {
		if !isFamily(a) || !isFamily(b) {
			return false
		}
		// A race is no reason to take a risk, so there is nothing to ask of the launch unless it is asked already.
		j.steps, j.goal = stepsForPair, goal(r.warning != nil || j.condition.risky)
		proof = j.apart(j.hull(a), j.hull(b))
		j.budget -= stepsForPair - j.steps + len(a) + len(b)
	}
	switch {
	case proof.safeGiven(j.condition):
		j.condition = both(j.condition, proof)
	case proof != never && r.warning != nil && (pairs == 1 || pairs > manyPairs):
		if j.condition = both(j.condition, proof); j.doubt == "" {
			j.doubt = r.warning(a[0].access, b[0].access)
		}
	case pairs > 1 && j.budget > 0 && !harmless:
		return false
	case r.warning == nil || harmless:
		for _, t := range slices.Concat(a, b) {
			*r.race(t.access) = true
		}
	case j.budget <= 0:
		j.obstacle = tooMany(a[0].access)
	default:
		j.obstacle = r.warning(a[0].access, b[0].access)
	}
	return true
}

func valueRace(a *access) *bool { return &a.race.Value }

// having returns the accesses with any of these verbs.
func having(accesses []*access, verbs ...routine.Verb) []*access {
	return filter(accesses, func(a *access) bool { return slices.Contains(verbs, a.Verb) })
}

func filter(accesses []*access, keep func(*access) bool) []*access {
	return slices.DeleteFunc(slices.Clone(accesses), func(a *access) bool { return !keep(a) })
}

// groups sorts accesses by a key, keeping their order.
func groups[K comparable](accesses []*access, key func(*access) K) [][]*access {
	var out [][]*access
	numbers := map[K]int{}
	for _, a := range accesses {
		k := key(a)
		if _, ok := numbers[k]; !ok {
			numbers[k], out = len(out), append(out, nil)
		}
		out[numbers[k]] = append(out[numbers[k]], a)
	}
	return out
}

// isAppended reports whether an access is to the cell that its own turn has appended, which no other turn has.
func (j *judge) isAppended(a *access) bool {
	last := a.Axes() - 1
	if last < 0 || len(a.args) <= last {
		return false
	}
	from := j.appends[a.args[last]]
	return from != nil && from.Root == a.Root && slices.Equal(from.args, a.args[:last])
}

// stores looks for a scalar of one root that a turn changes and another uses.
func (j *judge) stores(accesses []*access) {
	writes := j.sites(having(accesses, routine.Write), scalars)
	updates := j.sites(having(accesses, routine.Update), scalars)
	j.among(rule{warning: writtenTwice, race: valueRace, harmless: storeOneConstant}, writes)
	j.between(rule{warning: writtenTwice}, writes, updates)
	alike := groups(having(accesses, routine.Update), func(a *access) ir.Op { return a.GatherOp() })
	for i := 1; i < len(alike); i++ {
		j.between(rule{warning: updatedTwoWays}, j.sites(slices.Concat(alike[:i]...), scalars), j.sites(alike[i], scalars))
	}
	j.between(rule{warning: readAndWritten}, slices.Concat(writes, updates), j.sites(having(accesses, routine.Read), scalars))
}

// storeOneConstant reports whether it cannot matter which of these writes comes last.
func storeOneConstant(a, b []*site) bool {
	value := func(t *site) *node { return t.args[len(t.args)-1] }
	differs := func(t *site) bool { return value(t) != value(a[0]) }
	return value(a[0]).op == ir.Const && !slices.ContainsFunc(a, differs) && !slices.ContainsFunc(b, differs)
}

// updates finds the atomics of one root that may race.
func (j *judge) updates(accesses []*access, vouched bool) {
	updates := j.sites(having(accesses, routine.Update), scalars)
	j.among(rule{race: valueRace}, updates)
	if vouched && len(updates) > 0 {
		j.between(rule{race: valueRace}, updates, j.sites(having(accesses, routine.Write), scalars))
	}
}

// words finds the writes that may race for a word of quantised fields.
func (j *judge) words(accesses []*access) {
	type word struct{ tree, number int }
	changes := filter(having(accesses, routine.Write, routine.Update), func(a *access) bool { return a.Root.IsQuantised() })
	for _, sharing := range groups(changes, func(a *access) word { return word{a.Root.Tree, a.Root.Layout.Word} }) {
		for _, a := range sharing {
			a.race.Word = a.Root.Layout.PacksCells
		}
		j.among(rule{race: func(a *access) *bool { return &a.race.Word }}, j.sites(sharing, cells))
	}
}

// activity looks for a cell of one tree whose being active a turn changes and another depends on.
func (j *judge) activity(accesses []*access, loop *routine.Action) {
	isOwn := func(a *access) bool { // the cell that the loop is visiting, or the same in a field like that one
		return loop.Root != nil && a.Verb != routine.Append && slices.Equal(a.args[:a.Axes()], j.axes) && geometry(a.Root) == geometry(loop.Root)
	}
	activators := filter(having(accesses, routine.Write, routine.Update, routine.Activate, routine.Append),
		func(a *access) bool { return a.Root != loop.Root || !isOwn(a) })
	clearers := having(accesses, routine.Deactivate)
	changers := slices.Concat(activators, clearers)
	if len(changers) == 0 {
		return
	}
	for _, inner := range j.surveys {
		if inner.Root.Tree == changers[0].Root.Tree && j.obstacle == "" {
			j.obstacle = changedWhileVisited(changers[0], inner)
		}
	}
	if loop.Loop.Vouched {
		return
	}
	compare := func(warning func(a, b *access) string, a, b []*access) {
		if len(a) > 0 && len(b) > 0 {
			j.between(rule{warning: warning}, j.sites(a, grains), j.sites(b, grains))
		}
	}
	for _, observers := range groups(having(accesses, routine.IsActive, routine.Len), func(a *access) bool { return a.Root == loop.Root }) {
		// A field like the loop's either shares its activity, and the visited cell is active already, or does not affect it.
		compare(activatedAndSeen, filter(activators, func(a *access) bool { return observers[0].Root != loop.Root || !isOwn(a) }), observers)
	}
	compare(clearedAndUsed, clearers, filter(accesses, func(a *access) bool { return a.Verb != routine.Deactivate }))
	compare(appendedAndUsed, having(accesses, routine.Append),
		filter(having(accesses, routine.Read, routine.Write, routine.Update, routine.Activate),
			func(a *access) bool { return a.Root.Layout.IsList && !j.isAppended(a) }))
}
