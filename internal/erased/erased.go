// Package erased lets the interpreter and viz reach what the public packages do not export, through variables that those
// set. Among them are the cores of generic functions, which a cell may instantiate with types for which nothing was compiled.
package erased
