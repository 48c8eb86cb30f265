// Package linear solves dense linear systems on the host, through gonum's LAPACK.
package linear

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const epsilon = 0x1p-52

// Solve fills x so that a x comes nearest to b, with the shortest such x if a is wide. All are row-major and not empty,
// and a and b have that many rows. If a is not finite then x is NaN. If a lacks full rank, to within rounding, that is an error.
func Solve(x, a, b []float64, rows int) error {
	columns, sides := len(a)/rows, len(b)/rows
	if slices.ContainsFunc(a, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
		for i := range x {
			x[i] = math.NaN()
		}
		return nil
	}
	longer := max(rows, columns)
	left := blas64.General{Rows: rows, Cols: columns, Stride: columns, Data: slices.Clone(a)}
	right := blas64.General{Rows: longer, Cols: sides, Stride: sides, Data: make([]float64, longer*sides)}
	copy(right.Data, b)

	// Units must not make a system look singular, so it is scaled in whichever ways leave its solution the same.
	for i := 0; i < rows && rows <= columns; i++ {
		scale := normalise(blas64.Vector{N: columns, Inc: 1, Data: left.Data[i*columns:]})
		blas64.Scal(scale, blas64.Vector{N: sides, Inc: 1, Data: right.Data[i*sides:]})
	}
	scales := slices.Repeat([]float64{1}, columns)
	for j := 0; j < columns && rows >= columns; j++ {
		scales[j] = normalise(blas64.Vector{N: rows, Inc: columns, Data: left.Data[j:]})
	}

	solve, fault := byQR, "the matrix is singular: some of its columns are zero, or combinations of the others"
	if rows == columns {
		solve = byLU
	} else if rows < columns {
		fault = "the matrix is singular: some of its rows are zero, or combinations of the others"
	}
	if !(solve(left, right) > epsilon*float64(longer)) {
		return errors.New(fault)
	}
	for i := range x {
		x[i] = right.Data[i] * scales[i/sides]
	}
	return nil
}

// normalise scales v by a power of two, which is exact, so that its largest element is near 1. It returns that scale.
func normalise(v blas64.Vector) float64 {
	_, exponent := math.Frexp(v.Data[blas64.Iamax(v)*v.Inc])
	scale := math.Ldexp(1, min(-exponent, 1023))
	blas64.Scal(scale, v)
	return scale
}

// byLU overwrites b with the solution, and returns the reciprocal of a's condition number.
func byLU(a, b blas64.General) float64 {
	n := a.Rows
	work, pivots := make([]float64, 4*n), make([]int, n)
	norm := lapack64.Lange(lapack.MaxColumnSum, a, work)
	if !lapack64.Getrf(a, pivots) {
		return 0
	}
	lapack64.Getrs(blas.NoTrans, a, b, pivots)
	return lapack64.Gecon(lapack.MaxColumnSum, a, norm, work, make([]int, n))
}

// byQR is byLU for a matrix that is not square.
func byQR(a, b blas64.General) float64 {
	n, work := min(a.Rows, a.Cols), []float64{0}
	lapack64.Gels(blas.NoTrans, a, b, work, -1) // asks how much room it needs
	work = make([]float64, max(3*n, int(work[0])))
	if !slices.ContainsFunc(a.Data, func(v float64) bool { return v != 0 }) || !lapack64.Gels(blas.NoTrans, a, b, work, len(work)) {
		return 0
	}
	factor := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Stride: a.Stride, Data: a.Data}
	if a.Rows < a.Cols {
		factor.Uplo = blas.Lower
	}
	return lapack64.Trcon(lapack.MaxColumnSum, factor, work, make([]int, n))
}
