package index

// DivMod returns the floor of e/d, and what is left over. d is positive.
func (a *Algebra) DivMod(e Expr, d int) (quo, rem Expr) {
	whole, rest, fits := e.split(d)
	if fits {
		return whole, rest
	}
	// If rest is g*coarse + fine with fine < g, and g divides d, then fine cannot reach the quotient.
	best := 1
	for _, t := range rest.terms {
		if g := GCD(d, t.factor); g > best {
			if _, _, fits := rest.split(g); fits {
				best = g
			}
		}
	}
	if best > 1 {
		coarse, fine, _ := rest.split(best)
		quo, rem = a.DivMod(coarse, d/best)
		return whole.Plus(quo), rem.Times(best).Plus(fine)
	}
	_, hi := rest.Range()
	return whole.Plus(a.intern(quotient, rest, d, 0, hi/d)), a.intern(remainder, rest, d, 0, d-1)
}

// split writes e as d*whole + rest, where the least that rest can be is in [0, d). So rest is never
// negative, and truncating division serves for it. fits reports whether it always stays below d.
func (e Expr) split(d int) (whole, rest Expr, fits bool) {
	rest.offset = e.offset
	for _, t := range e.terms {
		if t.factor%d == 0 {
			whole.terms = append(whole.terms, term{t.Atom, t.factor / d})
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	lo, hi := rest.Range()
	whole.offset = (lo - (lo%d+d)%d) / d
	rest.offset -= whole.offset * d
	return whole, rest, hi-whole.offset*d < d
}

// GCD returns the greatest common divisor, which is never negative.
func GCD(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// Stride returns how much e grows when the variable v grows by one, and false if that is not constant.
// A variable made from a loaded index counts as unrelated to the others.
func (e Expr) Stride(v Expr) (stride int, linear bool) {
	if len(v.terms) == 0 {
		return 0, true
	}
	for _, t := range e.terms {
		inner, linear := t.of.Stride(v)
		switch {
		case t.Atom == v.terms[0].Atom:
			stride += t.factor
		case !linear || inner != 0 && t.form != bounded:
			return 0, false
		default:
			stride += t.factor * inner
		}
	}
	return stride, true
}

// Cut returns a length such that looping over v in runs of that length
// would dissolve a division that has been made, or zero if there is none.
func (a *Algebra) Cut(v Expr) int {
	if len(v.terms) == 0 {
		return 0
	}
	extent := v.terms[0].hi + 1
	for _, atom := range a.atoms {
		if atom.form != quotient {
			continue
		}
		for _, t := range atom.of.terms {
			if t.Atom != v.terms[0].Atom || atom.by%t.factor != 0 {
				continue
			}
			if run := atom.by / GCD(atom.by, t.factor); run > 1 && run < extent && extent%run == 0 {
				return run
			}
		}
	}
	return 0
}
