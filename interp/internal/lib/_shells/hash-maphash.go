package maphash

import "github.com/kiln-nb/kiln/interp/internal/lib/core"

func Comparable[T comparable](seed Seed, v T) uint64 { return core.HashComparable(seed, v) }
func WriteComparable[T comparable](h *Hash, x T)     { core.WriteComparable(h, x) }
